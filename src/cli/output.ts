// All that client commands print goes through here, and through `printable`.

import { type Listing, RawJson } from "../client/index.ts";
import { LARGEST_PAGE } from "../client/listing.ts";
import { stringifyJson } from "../wire/raw-json.ts";
import { type Call, type Flags, type Verb, verb } from "./command.ts";
import { type Column, tableLines, textOf, tinted } from "./table.ts";
import { colour, printable } from "./terminal.ts";
import { count } from "./values.ts";

/** About a screenful. */
const DEFAULT_ROWS = 20;

export function print(line = ""): void {
  process.stdout.write(`${line}\n`);
}

/** For the person, not for a pipe. */
export function note(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/**
 * Control characters become JSON escapes, which mean the same. Only an event's data is `exact`: it keeps
 * every byte, unless it is on its way to a terminal.
 */
export function jsonText(value: unknown, exact = false): string {
  const text = stringifyJson(value);
  // In JSON, a bare tab or line break can only be layout.
  const escaped = () => text.replace(/\r\n?/g, "\n").replace(/[^\n\t]+/g, printable);
  return exact && !process.stdout.isTTY ? text : escaped();
}

export function printJson(value: unknown, exact = false): void {
  print(jsonText(value, exact));
}

/** What a command did: the API's answer for a script, or else sentences. */
export function report({ json }: { json?: boolean }, answer: unknown, ...sentences: string[]): void {
  if (json) printJson(answer);
  else for (const sentence of sentences) print(printable(sentence));
}

/** Every field that has a value, so that a new one in the API needs no change here. */
export function show({ json }: { json?: boolean }, record: object, exact = false): void {
  if (json) printJson(record, exact);
  else printFields(record, exact);
}

function printFields(record: object, exact: boolean): void {
  const fields = Object.entries(record).filter(([, value]) => value !== null);
  const width = Math.max(...fields.map(([name]) => name.length));
  for (const [name, value] of fields) {
    const label = colour("dim", printable(name).padEnd(width));
    if (value instanceof RawJson) {
      process.stdout.write(`${label}  `);
      printJson(value, exact);
    } else print(`${label}  ${tinted(name, textOf(value))}`);
  }
}

interface ListVerb<Item, Filters> extends Omit<Verb<Filters>, "run" | "usage"> {
  columns: Column<Item>[];
  exact?: boolean;
  /** Throws if a filter names something that does not exist. */
  check?(call: Call<Filters>): Promise<void>;
  fetch(call: Call<Filters>, query: Filters & { limit: number }): Listing<Item>;
}

interface Extent {
  limit?: number;
  all?: boolean;
}

export function listVerb<Item, Filters = object>(spec: ListVerb<Item, Filters>) {
  const extent: Flags<Extent> = {
    limit: ["-n, --limit <count>", `how many to list (default: ${DEFAULT_ROWS})`, count],
    all: ["--all", "list every one"],
  };
  return verb<Filters & Extent>({
    ...spec,
    usage: "list",
    flags: { ...spec.flags, ...extent } as Flags<Filters & Extent>,
    async run(call) {
      await spec.check?.(call);
      const { all, limit = all ? Infinity : DEFAULT_ROWS, ...filters } = call.values;
      const query = { ...(filters as Filters), limit: Math.min(limit + 1, LARGEST_PAGE) };
      const items: Item[] = [];
      for await (const item of spec.fetch(call, query)) if (items.push(item) > limit) break;
      const has_more = items.splice(limit).length > 0;

      if (call.json) return printJson({ data: items, has_more }, spec.exact);
      if (items.length === 0) return note("None found.");
      for (const line of tableLines(spec.columns, items)) print(line);
      if (has_more) note("There are more: use --limit or --all.");
    },
  });
}

/** Such as "1 delivery" and "1,200 deliveries". */
export function counted(number: number, one: string, many = `${one}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}
