// An id is a prefix, then 22 digits of base 62: 8 of time, 4 that count within the millisecond, and
// 10 at random. Ids of one kind therefore sort by creation, and a span of time is a range of ids.

import { randomInt } from "node:crypto";

export type IdPrefix = "evt" | "ep" | "dlv" | "rpl" | "key" | "mail" | "node" | "pos";

export const DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const FIVE_DIGITS = 62 ** 5;

let latest = 0;
let count = 0;

export function newId(prefix: IdPrefix, now: number): string {
  if (now > latest) [latest, count] = [now, 0];
  const random = base62(randomInt(FIVE_DIGITS), 5) + base62(randomInt(FIVE_DIGITS), 5);
  return firstIdAt(prefix, now) + base62(count++, 4) + random;
}

/** Sorts after every id made before `time`, and before all others. */
export function firstIdAt(prefix: IdPrefix, time: number): string {
  return `${prefix}_${base62(Math.min(Math.max(time, 0), 62 ** 8 - 1), 8)}`;
}

export function base62(value: number, width: number): string {
  let text = "";
  for (let rest = value; text.length < width; rest = Math.floor(rest / 62)) text = DIGITS[rest % 62] + text;
  return text;
}
