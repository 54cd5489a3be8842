import { styleText } from "node:util";

export type Colour = "green" | "red" | "yellow" | "dim" | "bold";

/** Escapes what could move the cursor, break the line or reverse the text in a terminal. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Control}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** One word for a POSIX shell, whatever it holds. */
export function shellWord(text: string): string {
  return /^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** Plain with `NO_COLOR`, or when the output is not a terminal. */
export function colour(name: Colour, text: string): string {
  return process.stdout.isTTY && !process.env.NO_COLOR ? styleText(name, text) : text;
}
