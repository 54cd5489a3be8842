import { CliError } from "../cli-error.ts";

/** One JSON value as it was written, and the line on which it starts. */
export interface Value {
  text: string;
  line: number;
}

const LINE = /[^\r\n]*(?:\r\n?|\n|$)/g;
const LINE_BREAK = /\r\n?|\n/g;
const STRING_OR_BRACKET = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]/g;
const DEPTHS: Record<string, number> = { "[": 1, "{": 1, "]": -1, "}": -1 };

/**
 * Splits JSON values that each start on a new line. That is one document, JSON Lines and the output of jq
 * alike, so the format need not be guessed.
 */
export function splitValues(input: string): Value[] {
  const values: Value[] = [];
  let open: string[] = [];
  let depth = 0;
  const lines = input.match(LINE) ?? [];
  for (const [index, line] of lines.entries()) {
    open.push(line);
    for (const [token] of line.matchAll(STRING_OR_BRACKET)) depth += DEPTHS[token] ?? 0;
    if (depth > 0 && index < lines.length - 1) continue;

    const value = { text: open.join("").trim(), line: index + 2 - open.length };
    if (value.text !== "") {
      if (faultIn(value.text)) throw syntaxError(open, value.line);
      values.push(value);
    }
    open = [];
    depth = 0;
  }
  return values;
}

/** Gives each of an array's elements its own line number. */
export function locate(elements: string[], array: Value): Value[] {
  let [at, line] = [0, array.line];
  return elements.map((text) => {
    const start = array.text.indexOf(text, at + 1);
    line += breaksIn(array.text.slice(at, start));
    const element = { text, line };
    line += breaksIn(text);
    at = start + text.length;
    return element;
  });
}

function breaksIn(text: string): number {
  return text.match(LINE_BREAK)?.length ?? 0;
}

function faultIn(text: string): string | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

/** `JSON.parse` does not always say where, so this looks for the first line that nothing after it could mend. */
function syntaxError(lines: string[], first: number): CliError {
  let [sound, broken] = [0, lines.length];
  while (broken - sound > 1) {
    const middle = (sound + broken) >> 1;
    const text = lines.slice(0, middle).join("");
    const fault = faultIn(text) ?? "";
    if (fault.startsWith("Unexpected end") || fault.includes(`position ${text.length}`)) sound = middle;
    else broken = middle;
  }
  const fault = faultIn(lines.slice(0, broken).join("").trim())?.replace(/( in JSON)? at position.*/s, "");
  const last = first + (lines[broken - 1] === "" ? sound - 1 : sound);
  const where =
    last > first
      ? `The value that starts on line ${first} breaks on line ${last}`
      : `Line ${first} is not JSON`;
  return new CliError(`${where}: ${fault}.`);
}
