import { stringifyJson } from "../wire/raw-json.ts";
import { type Colour, colour, printable } from "./terminal.ts";

/**
 * On a narrow terminal `clip` columns are shortened, and `spare` ones left out, last first.
 * The others stay whole, so that an id can be copied.
 */
export type Column<Item> = [heading: string, value: (item: Item) => unknown, fit?: "clip" | "spare"];

const GAP = "  ";
/** Less than this of a URL or a type says nothing. */
const NARROWEST_CLIP = 16;

const STATUS_COLOURS: Record<string, Colour> = {
  succeeded: "green",
  enabled: "green",
  pending: "yellow",
  failed: "red",
  disabled: "red",
};

/** A heading and a line for each item. In a pipe nothing is shortened. */
export function tableLines<Item>(columns: Column<Item>[], items: Item[]): string[] {
  const laidOut = columns.map(([heading, value, fit]) => {
    const cells = [heading.toUpperCase(), ...items.map((item) => textOf(value(item)))];
    const width = cells.reduce((widest, cell) => Math.max(widest, widthOf(cell)), 0);
    return { heading, cells, fit, width, least: fit === "clip" ? Math.min(width, NARROWEST_CLIP) : width };
  });

  const room = (process.stdout.columns || Infinity) + GAP.length;
  const excess = (size: "width" | "least") =>
    laidOut.reduce((sum, each) => sum + each[size] + GAP.length, 0) - room;
  for (const spare of laidOut.filter(({ fit }) => fit === "spare").reverse()) {
    if (excess("least") > 0) laidOut.splice(laidOut.indexOf(spare), 1);
  }
  for (const column of laidOut.toReversed()) {
    column.width = Math.max(column.least, column.width - Math.max(0, excess("width")));
  }

  return Array.from({ length: items.length + 1 }, (_, row) => {
    const cells = laidOut.map(({ heading, cells, width }) => {
      const text = clipped(cells[row] ?? "", width);
      return (row === 0 ? colour("bold", text) : tinted(heading, text)) + " ".repeat(width - widthOf(text));
    });
    return cells.join(GAP).trimEnd();
  });
}

/** Any value as one safe line. */
export function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.map(textOf).join(", ") || "-";
  if (value === null || value === undefined || value === "") return "-";
  return printable(typeof value === "object" ? stringifyJson(value) : String(value));
}

export function tinted(field: string, text: string): string {
  const name = field === "status" && STATUS_COLOURS[text.trim()];
  return name ? colour(name, text) : text;
}

/** Such as "5m ago" or "in 2h". */
export function ago(time: string | null): string | null {
  if (time === null) return null;
  const seconds = Math.round((Date.now() - Date.parse(time)) / 1000);
  const units = [
    [86_400, "d"],
    [3600, "h"],
    [60, "m"],
  ] as const;
  const [size, unit] = units.find(([size]) => Math.abs(seconds) >= size) ?? [1, "s"];
  const span = `${Math.floor(Math.abs(seconds) / size)}${unit}`;
  return seconds < 0 ? `in ${span}` : `${span} ago`;
}

const ASCII = /^[ -~]*$/;
/** Emoji and East Asian scripts take two cells. */
const WIDE = /\p{Emoji_Presentation}|\ufe0f|[\u2e80-\ua4cf\uac00-\ud7a3\uff01-\uff60\u{20000}-\u{3fffd}]/u;

function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  return [...new Intl.Segmenter().segment(text)].reduce((sum, { segment }) => sum + cellsOf(segment), 0);
}

function cellsOf(grapheme: string): number {
  return WIDE.test(grapheme) ? 2 : 1;
}

function clipped(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  let used = 0;
  for (const { segment, index } of new Intl.Segmenter().segment(text)) {
    used += cellsOf(segment);
    if (used >= width) return `${text.slice(0, index)}…`;
  }
  return text;
}
