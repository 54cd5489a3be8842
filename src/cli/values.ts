// Parsers for the values of flags. Ranges and choices are left to the server, which knows them.

import { InvalidArgumentError } from "commander";
import { RawJson } from "../client/index.ts";

/** Comma-separated, or the flag repeated. */
export function list(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(/[\s,]+/).filter((item) => item !== "")];
}

export function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number, from 1.");
  return Number(text);
}

export function numbers(text: string): number[] {
  return list(text).map(Number);
}

export function boolean(text: string): boolean {
  if (text !== "true" && text !== "false") throw new InvalidArgumentError("Give true or false.");
  return text === "true";
}

/** An empty value clears the field. */
export function clearable(text: string): string | { toJSON(): null } {
  // Commander would turn a plain null back into "".
  return text === "" ? { toJSON: () => null } : text;
}

export function json(text: string): RawJson {
  try {
    JSON.parse(text);
  } catch (error) {
    throw new InvalidArgumentError(`It is not JSON: ${(error as Error).message}. Quote it like '{"id":1}'.`);
  }
  return new RawJson(text.trim());
}
