// An id is a prefix, then 22 digits of base 62: 8 of time, 4 that count within the millisecond, and
// 10 at random. Ids of one kind therefore sort by creation, and a span of time is a range of ids.

import { randomInt } from "node:crypto";

export type IdPrefix = "evt" | "ep" | "dlv" | "rpl" | "key" | "aud" | "mail" | "node" | "pos";

export const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const FIVE_DIGITS = 62 ** 5;

let latest = 0;
let count = 0;

/** The digits of the id being made. A large batch makes 50,000, and joining strings would take it much longer. */
const digits = Buffer.alloc(22);

export function newId(prefix: IdPrefix, now: number): string {
  if (now > latest) [latest, count] = [now, 0];
  writeDigits(digits, 0, 8, withinRange(now));
  writeDigits(digits, 8, 12, count++);
  writeDigits(digits, 12, 17, randomInt(FIVE_DIGITS));
  writeDigits(digits, 17, 22, randomInt(FIVE_DIGITS));
  return `${prefix}_${digits.toString("latin1")}`;
}

function writeDigits(into: Buffer, start: number, end: number, value: number): void {
  for (let at = end - 1, rest = value; at >= start; at--) {
    const higher = Math.floor(rest / 62);
    into[at] = DIGITS.charCodeAt(rest - 62 * higher);
    rest = higher;
  }
}

const withinRange = (time: number) => Math.min(Math.max(time, 0), 62 ** 8 - 1);

/** Sorts after every id made before `time`, and before all others. */
export function firstIdAt(prefix: IdPrefix, time: number): string {
  return `${prefix}_${base62(withinRange(time), 8)}`;
}

export function base62(value: number, width: number): string {
  const text = Buffer.alloc(width);
  writeDigits(text, 0, width, value);
  return text.toString("latin1");
}
