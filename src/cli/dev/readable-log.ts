import { type Logger, pino } from "pino";
import { printable } from "../terminal.ts";

/** A log for people: `14:02:11 info  Relay is listening url="http://127.0.0.1:8420"`. */
export function readableLog(level: string, print: (line: string) => void): Logger {
  return pino(
    { level, base: null, formatters: { level: (label) => ({ level: label }) } },
    { write: (json) => print(readableLine(json)) },
  );
}

function readableLine(json: string): string {
  const { time, level, msg, ...fields } = JSON.parse(json);
  const clock = new Date(time).toLocaleTimeString("en-GB");
  const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return printable([clock, level.padEnd(5), msg, ...details].join(" "));
}
