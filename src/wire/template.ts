// A template is JSON with placeholders in its strings. It is cut up once, into its own text and the places to fill.
// Filling only joins pieces of JSON text, so nothing that an event holds is ever read as a placeholder or as structure.
// The dashboard previews with this file, so it uses nothing of Node's.

import { getOrAdd, groupBy } from "../runtime/collections.ts";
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

const TEMPLATE_LENGTH = 16_384;

/** Room for the largest event's data, also when a template turns it into text. */
export const TEMPLATED_BYTES = 2 * 1024 * 1024;

/** What a Map with one entry takes. */
const BYTES_PER_STEP = 200;

/** The longest event type. */
const FACT_BYTES = 200;

/** Every node reads a template again when it takes its endpoint up. These keep that under a millisecond. */
const MOST_PLACEHOLDERS = 250;
const MOST_STEPS = 16;

/** With the colon after it, if it is a key. */
const STRING = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?/g;
const PLACEHOLDER = /\{\{([^{}]*)\}\}/;

const CHOICES = "Use {{id}}, {{type}}, {{timestamp}}, {{data}} or a path such as {{data.customer.name}}";

export class Template {
  readonly #length: number;
  readonly #pieces: Piece[] = [];
  readonly #paths: string[][] = [];
  /** Made when it is first filled, since a template that is only checked or measured needs none. */
  #tree: PathTree | undefined;

  /** From valid JSON text. Throws a TemplateError if that is not a template. */
  constructor(json: string) {
    if (json.length > TEMPLATE_LENGTH)
      throw new TemplateError(`can be at most ${TEMPLATE_LENGTH.toLocaleString("en")} characters`);
    if (json.split("{{").length - 1 > MOST_PLACEHOLDERS)
      throw new TemplateError(`can have at most ${MOST_PLACEHOLDERS} placeholders`);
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

  /** About the memory that it takes while in use, which is also a measure of the time to read it. */
  get bytes(): number {
    return this.#length + BYTES_PER_STEP * this.#paths.reduce((sum, steps) => sum + steps.length, 0);
  }

  /** Gives about the most bytes that filling it takes, by the size of the event's data. */
  cost(): (dataBytes: number) => number {
    const facts = this.#pieces.filter(
      (piece) => typeof piece !== "string" && typeof piece.field === "string",
    );
    const fixed = this.bytes + FACT_BYTES * facts.length;
    const repeats = mostRepeats(this.#paths);
    return (dataBytes) => fixed + Math.min(repeats * dataBytes, TEMPLATED_BYTES);
  }

  /** The body for an event. Undefined if it would be larger than the limit. */
  fill({ id, type, created_at, data }: TemplateEvent): string | undefined {
    const timestamp = `"${new Date(created_at).toISOString()}"`;
    const facts = { id: JSON.stringify(id), type: JSON.stringify(type), timestamp };
    this.#tree ??= treeOf(this.#paths);
    const picked = new JsonScanner(data, [], UNLIMITED).pick(this.#tree);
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
    this.#paths.push(steps);
    return steps;
  }
}

function treeOf(paths: string[][]): PathTree {
  const root: PathTree = new Map();
  for (const steps of paths) steps.reduce((tree, step) => getOrAdd(tree, step, () => new Map()), root);
  return root;
}

/** How often one byte of the data can be filled in: once for each path that leads to it, or to something around it. */
function mostRepeats(paths: string[][], depth = 0): number {
  if (paths.length < 2) return paths.length;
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
