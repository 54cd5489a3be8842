// A template is JSON with placeholders in its strings. It is cut up once, into its own text and the places to fill.
// Filling only joins pieces of JSON text, so nothing that an event holds is ever read as a placeholder or as structure.
// The dashboard previews with this file, so it uses nothing of Node's.

import { groupBy } from "../runtime/collections.ts";
import { JsonScanner, type PathTree, type Picked, stepsOf, UNLIMITED } from "./json-scanner.ts";

/** The message completes a sentence that begins with "template". */
export class TemplateError extends Error {}

export interface TemplateEvent {
  id: string;
  type: string;
  /** In Unix milliseconds. */
  created_at: number;
  /** JSON text. */
  data: string;
}

const FACTS = ["id", "type", "timestamp"] as const;

/** One of the facts, or the steps of a path into the data. */
type Field = (typeof FACTS)[number] | string[];

/** With `isWhole`, the placeholder is all of its string, and stands for a value. Otherwise it stands for text. */
type Piece = string | { field: Field; isWhole: boolean };

export const TEMPLATE_LENGTH = 16_384;

/** Room for the largest event's data, also when a template turns it into text. */
export const TEMPLATED_BYTES = 2 * 1024 * 1024;

/** The longest event type. */
const FACT_BYTES = 200;

/** No event's data is nested deeper. */
const MOST_STEPS = 256;

/** With the colon after it, if it is a key. */
const STRING = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?/g;
const PLACEHOLDER = /\{\{([^{}]*)\}\}/;

const CHOICES = "Use {{id}}, {{type}}, {{timestamp}}, {{data}} or a path such as {{data.customer.name}}";

export class Template {
  readonly #length: number;
  readonly #pieces: Piece[] = [];
  readonly #paths: PathTree = new Map();

  /** From valid JSON text. Throws a TemplateError if that is not a template. */
  constructor(json: string) {
    if (json.length > TEMPLATE_LENGTH)
      throw new TemplateError(`can be at most ${TEMPLATE_LENGTH.toLocaleString("en")} characters`);
    this.#length = json.length;
    let copied = 0;
    for (const { 1: string = "", 2: colon, index } of json.matchAll(STRING)) {
      if (!string.includes("{{")) continue;
      if (colon) throw new TemplateError(`has a placeholder in the key ${string}. Only values are filled in`);
      this.#pieces.push(json.slice(copied, index), ...this.#piecesOf(string));
      copied = index + string.length;
    }
    this.#pieces.push(json.slice(copied));
    // A template that was sent as a string of JSON would otherwise be delivered as one.
    if (!/^\s*(?:[{[]|"\{\{[^{}]*\}\}"\s*$)/.test(json))
      throw new TemplateError(
        'must be an object or an array, such as {"text":"{{type}}"}, or one placeholder',
      );
  }

  /** Gives about the most bytes that a body can have, by the size of its event's data. */
  sizeBound(): (dataBytes: number) => number {
    const fields = this.#pieces.flatMap((piece) => (typeof piece === "string" ? [] : [piece.field]));
    const fixed = this.#length + FACT_BYTES * fields.filter((field) => typeof field === "string").length;
    const repeats = mostRepeats(fields.filter((field) => typeof field !== "string"));
    return (dataBytes) => Math.min(fixed + repeats * dataBytes, TEMPLATED_BYTES);
  }

  /** The body for an event. Undefined if it would be larger than the limit. */
  fill({ id, type, created_at, data }: TemplateEvent): string | undefined {
    const timestamp = `"${new Date(created_at).toISOString()}"`;
    const facts = { id: JSON.stringify(id), type: JSON.stringify(type), timestamp };
    const picked = new JsonScanner(data, [], UNLIMITED).pick(this.#paths);
    const jsonOf = (field: Field) => (typeof field === "string" ? facts[field] : valueAt(picked, field));

    let body = "";
    for (const piece of this.#pieces) {
      if (typeof piece === "string") body += piece;
      else body += piece.isWhole ? (jsonOf(piece.field) ?? "null") : asText(jsonOf(piece.field));
      if (body.length > TEMPLATED_BYTES) return undefined;
    }
    // A UTF-16 unit is one to three bytes, so most bodies need no counting.
    const fits =
      body.length * 3 <= TEMPLATED_BYTES || new TextEncoder().encode(body).length <= TEMPLATED_BYTES;
    return fits ? body : undefined;
  }

  /** Splitting leaves the string's own text, with its quotes, at the even places. */
  #piecesOf(string: string): Piece[] {
    const parts = string.split(PLACEHOLDER);
    if (parts.some((part, index) => index % 2 === 0 && part.includes("{{")))
      throw new TemplateError(`has a {{ that no }} closes, in ${string.slice(0, 100).toWellFormed()}`);
    const [before, name = "", after] = parts;
    if (before === '"' && after === '"') return [{ field: this.#fieldNamed(name), isWhole: true }];
    return parts.map((part, index) => (index % 2 ? { field: this.#fieldNamed(part), isWhole: false } : part));
  }

  #fieldNamed(written: string): Field {
    const name = (JSON.parse(`"${written}"`) as string).trim();
    const fact = FACTS.find((each) => each === name);
    if (fact) return fact;
    const [root, ...steps] = stepsOf(name);
    if (root !== "data" || steps.includes(""))
      throw new TemplateError(`has the unknown placeholder {{${written}}}. ${CHOICES}`);
    // In other template languages these mean something. Taken for a key, they would silently find nothing.
    if (/\[\d+\]|\s\|/.test(name))
      throw new TemplateError(`has {{${written}}}, which is not a path. Write one like {{data.lines.0.sku}}`);

    if (steps.length > MOST_STEPS) throw new TemplateError(`has a path of more than ${MOST_STEPS} steps`);

    let tree = this.#paths;
    for (const step of steps) {
      const below = tree.get(step) ?? new Map();
      tree.set(step, below);
      tree = below;
    }
    return steps;
  }
}

/** How often one byte of the data can be filled in: once for each path that leads to it, or to something around it. */
function mostRepeats(paths: string[][], depth = 0): number {
  const deeper = paths.filter((steps) => steps.length > depth);
  const branches = [...groupBy(deeper, (steps) => steps[depth]).values()];
  return (
    paths.length - deeper.length + Math.max(0, ...branches.map((branch) => mostRepeats(branch, depth + 1)))
  );
}

function valueAt(data: Picked, steps: string[]): string | undefined {
  return steps.reduce<Picked | undefined>((value, step) => value?.within.get(step), data)?.text;
}

/** For the inside of a string, where a string's own escapes can stay as they are. */
function asText(json = '""'): string {
  return (json.startsWith('"') ? json : JSON.stringify(json)).slice(1, -1);
}
