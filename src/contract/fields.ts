import { z } from "zod";
import { DURATION_HINT, parseDuration } from "../rules/duration.ts";
import { EVENT_TYPE } from "../rules/event-types.ts";
import type { IdPrefix } from "../rules/ids.ts";
import { HEADER_NAME, HEADER_VALUE } from "../wire/header-names.ts";
import { RawJson } from "../wire/raw-json.ts";

/** Text that both databases store as it is. */
export const text = (maxLength: number, base = z.string()) =>
  base
    .max(maxLength)
    .refine(
      (value) => !value.includes("\0") && value.isWellFormed(),
      "must not contain NUL or half a surrogate pair",
    );

/** An id that the operator picks. */
export const chosenId = z
  .string()
  .regex(
    /^[A-Za-z0-9][A-Za-z0-9_.:@-]{0,127}$/,
    "must be 1-128 of A-Z a-z 0-9 _ . : @ -, starting with a letter or digit",
  );

export const eventType = z.string().regex(EVENT_TYPE, "must be 1-200 of A-Z a-z 0-9 _ . : / -");

export const moduleName = eventType;

export const duration = z
  .string(`must be a string with ${DURATION_HINT}`)
  .refine((value) => parseDuration(value) !== undefined, { error: `must be ${DURATION_HINT}`, abort: true });

/** Receivers commonly refuse a request with more than 8 KiB of headers in all. */
const HEADERS_LENGTH = 6000;

/** Request headers by name. A message never quotes a value, which may be a secret. */
export const headerMap = (isReserved: (name: string) => boolean) =>
  z
    .record(
      z.string(),
      z.string().trim().regex(HEADER_VALUE, "must be printable ASCII"),
      "must be an object of names and values",
    )
    .superRefine((headers, context) => {
      const seen = new Set<string>();
      for (const name of Object.keys(headers)) {
        const refuse = (message: string) => context.addIssue({ code: "custom", message, path: [name] });
        if (!HEADER_NAME.test(name)) refuse("is not a header name");
        else if (isReserved(name)) refuse("is set by Relay or by HTTP itself. Leave it out");
        else if (seen.has(name.toLowerCase())) refuse("is given twice");
        seen.add(name.toLowerCase());
      }
      if (Object.entries(headers).flat().join(": ").length > HEADERS_LENGTH) {
        context.addIssue(`can be at most ${HEADERS_LENGTH.toLocaleString("en")} characters in all`);
      }
    });

/** Any JSON value, kept as the exact text that was sent. */
export const rawJson = z
  .instanceof(RawJson, { error: "is required" })
  .meta({ description: "Any JSON value, byte for byte" });

/** JSON that Relay shows as it was sent. The handler gives its text. */
export const rawJsonOut = shown(z.string(), rawJson, (json) => new RawJson(json));

/** A time that Relay is given. The handler sees Unix milliseconds. */
export const timeIn = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], {
    error: "must be an ISO 8601 time with a zone, such as 2026-01-31T09:00:00Z (in a URL, write + as %2B)",
  })
  .transform((time) => Date.parse(time));

/** A time that Relay shows. The handler gives Unix milliseconds. */
export const timeOut = shown(z.number(), z.string().meta({ format: "date-time" }), (ms) =>
  new Date(ms).toISOString(),
);

/** A field that is stored in one form and shown in another. */
export function shown<Stored extends z.ZodType, Shown extends z.ZodType>(
  stored: Stored,
  shownAs: Shown,
  show: (value: z.output<Stored>) => z.input<Shown>,
) {
  return stored.transform(show).pipe(shownAs as z.ZodType<z.output<Shown>, Awaited<z.input<Shown>>>);
}

/** Queries are text, but a typed caller writes numbers and booleans. */
export const flag = z.union([z.boolean(), z.stringbool({ truthy: ["true"], falsy: ["false"] })], {
  error: "must be true or false",
});

const CURSOR_ERROR = "must be the next_cursor of an earlier page of this list";

/** For a list that is paged by something other than an id. */
export const pageQueryBy = (cursor: RegExp) => ({
  limit: z.coerce.number<number>("must be a number from 1 to 250").int().min(1).max(250).default(50),
  cursor: z.string().regex(cursor, CURSOR_ERROR).optional(),
});

/** Another list's cursor would give a wrong page, so the prefix is checked. */
export const pageQueryOf = (prefix: IdPrefix) => pageQueryBy(new RegExp(`^${prefix}_[0-9A-Za-z]{22}$`));

export const updatedQuery = { updated_after: timeIn.optional(), updated_before: timeIn.optional() };

export const listOf = <Item extends z.ZodType>(item: Item) =>
  z.object({ data: z.array(item), has_more: z.boolean(), next_cursor: z.string().nullable() });
