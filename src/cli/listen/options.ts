import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../rules/duration.ts";
import { TYPE_PATTERN } from "../../rules/event-types.ts";
import { parseTime, TIME_HINT } from "../../rules/time.ts";

/** Adds a comma-separated list to those given before. */
export function parsePatterns(text: string, earlier: string[] = []): string[] {
  const patterns = text.split(",").map((pattern) => pattern.trim());
  if (!patterns.every((pattern) => TYPE_PATTERN.test(pattern))) {
    throw new InvalidArgumentError(
      "Give types (invoice.paid), prefixes (invoice.*) or *, separated by commas.",
    );
  }
  return [...earlier, ...patterns];
}

export function parseProfile(text: string): string {
  if (/^\w/.test(text)) return text;
  throw new InvalidArgumentError("Give a profile's name, such as standard.");
}

/** A function of the server's time, which is not known yet. */
export function parseSince(text: string): (now: number) => number {
  const ago = parseDuration(text);
  if (ago !== undefined) return (now) => Math.max(0, now - ago);
  const time = parseTime(text);
  if (time !== undefined && time >= 0) return () => time;
  throw new InvalidArgumentError(`Give a duration (10m) or ${TIME_HINT}.`);
}
