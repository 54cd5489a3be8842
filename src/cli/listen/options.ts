import { InvalidArgumentError } from "commander";
import { parseDuration } from "../../rules/duration.ts";
import { TYPE_PATTERN } from "../../rules/event-types.ts";

/** A time without a zone is ambiguous: the laptop's may not be the server's. */
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/;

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

/** A function of the server's time, which is not known yet. */
export function parseSince(text: string): (now: number) => number {
  const ago = parseDuration(text);
  if (ago !== undefined) return (now) => Math.max(0, now - ago);
  const [, day = ""] = ISO_TIME.exec(text) ?? [];
  const time = Date.parse(text);
  // Date takes 30 February for a day in March.
  if (day && time >= 0 && new Date(day).toISOString().startsWith(day)) return () => time;
  throw new InvalidArgumentError(
    "Give a duration (10m) or an ISO 8601 time with a zone (2026-01-31T09:00:00Z).",
  );
}
