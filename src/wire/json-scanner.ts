/** A step is a key, a list of keys that are each followed, or `*` for every element of an array. */
export type JsonPath = readonly (string | readonly string[])[];

export const keysOf = (step: JsonPath[number]) => (typeof step === "string" ? [step] : step);

/** Paths that share their first steps. A step is a key, or the index of an element. */
export interface PathTree extends Map<string, PathTree> {}

/** A value's text, and those of the values in it that were asked for. */
export interface Picked {
  text: string;
  within: Map<string, Picked>;
}

/** Of a path as users write it, such as `lines.0.sku`. A backslash before a dot makes it part of the key. */
export function stepsOf(path: string): string[] {
  return path.split(/(?<!\\)\./).map((step) => step.replaceAll("\\.", "."));
}

export interface JsonLimits {
  /** How deep one value may nest. A scalar is 0 deep, and `[]` is 1. */
  depth: number;
  /** One value's size as UTF-8. */
  bytes: number;
  /** The elements of an array that the path crosses with `*`. */
  items: number;
  /** All the keys and values off the path together, in characters. Built, they can take twenty times as much. */
  rest?: number;
}

export const UNLIMITED: JsonLimits = { depth: Infinity, bytes: Infinity, items: Infinity };

const EXCESS = {
  depth: (most: number) => `nests deeper than ${most} levels`,
  bytes: (most: number) => `is larger than ${most} bytes`,
  items: (most: number) => `has more than ${most} items`,
  rest: (most: number) => `has more than ${most} characters of other fields`,
};

export class JsonLimitError extends Error {
  override readonly name = "JsonLimitError";
  readonly limit: keyof JsonLimits;
  /** Such as `events.3.data`. Empty for the whole document. */
  readonly path: string;

  constructor(limit: keyof JsonLimits, path: string, most: number) {
    super(`${path || "The JSON"} ${EXCESS[limit](most)}`);
    this.limit = limit;
    this.path = path;
  }
}

const QUOTE = 0x22;
const COMMA = 0x2c;
const OPEN_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

const isSpace = (code: number) => code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09;
const endsScalar = (code: number) =>
  code === COMMA || code === CLOSE_BRACKET || code === CLOSE_BRACE || isSpace(code);

/**
 * Finds where the values at a path begin and end, and enforces limits, without building anything.
 * It recurses only along the path. Of other values it counts brackets: `JSON.parse` judges their grammar.
 */
export class JsonScanner {
  readonly #text: string;
  readonly #rawAt: JsonPath;
  readonly #limits: JsonLimits;
  readonly #spans: [start: number, end: number][] = [];
  readonly #path: (string | number)[] = [];
  #at = 0;
  #rest = 0;

  constructor(text: string, rawAt: JsonPath, limits: JsonLimits) {
    this.#text = text;
    this.#rawAt = rawAt;
    this.#limits = limits;
  }

  scan(): [start: number, end: number][] {
    this.#follow();
    if (this.#peek() !== undefined) throw this.#expected("nothing more");
    return this.#spans;
  }

  /** Finds the values at any number of paths in one pass. Of text that is not valid JSON it finds what it can, or throws. */
  pick(wanted: PathTree): Picked {
    const first = this.#peek();
    const start = this.#at;
    const within = new Map<string, Picked>();
    if (wanted.size === 0 || (first !== "{" && first !== "[")) {
      this.#skipValue();
    } else {
      this.#at++;
      for (let index = 0; !this.#take(first === "{" ? "}" : "]"); index++) {
        const step = first === "{" ? this.#key() : String(index);
        const below = wanted.get(step);
        if (below) within.set(step, this.pick(below));
        else this.#skipValue();
        this.#take(",");
      }
    }
    return { text: this.#text.slice(start, this.#at), within };
  }

  #follow(): void {
    const step = this.#rawAt[this.#path.length];
    const first = this.#peek();
    const start = this.#at;
    if (step === undefined) {
      this.#skipValue();
      this.#spans.push([start, this.#at]);
    } else if (step === "*" && first === "[") this.#followElements();
    else if (step !== "*" && first === "{") this.#followMembers(keysOf(step));
    else this.#addToRest(this.#skipValue());
  }

  #addToRest(length: number): number {
    const { rest = Infinity } = this.#limits;
    this.#rest += length;
    if (this.#rest > rest) throw new JsonLimitError("rest", "", rest);
    return length;
  }

  #followElements(): void {
    this.#at++;
    if (this.#take("]")) return;
    let index = 0;
    do {
      if (index >= this.#limits.items) throw this.#exceeded("items");
      this.#path.push(index++);
      this.#follow();
      this.#path.pop();
    } while (this.#take(","));
    if (!this.#take("]")) throw this.#expected("',' or ']'");
  }

  #followMembers(wanted: readonly string[]): void {
    this.#at++;
    if (this.#take("}")) return;
    const found: string[] = [];
    // The other members share one allowance, or a million small ones would pass.
    let others = 0;
    do {
      const key = this.#key();
      this.#path.push(key);
      if (!wanted.includes(key)) {
        others += this.#addToRest(key.length + this.#skipValue());
        if (others > this.#limits.bytes) throw this.#exceeded("bytes");
      } else if (found.includes(key)) {
        throw new SyntaxError(`The key ${this.#path.join(".")} appears twice`);
      } else {
        found.push(key);
        this.#follow();
      }
      this.#path.pop();
    } while (this.#take(","));
    if (!this.#take("}")) throw this.#expected("',' or '}'");
  }

  #key(): string {
    if (this.#peek() !== '"') throw this.#expected("a key in double quotes");
    const start = this.#at;
    const end = this.#stringEnd(start);
    if (end - start > this.#limits.bytes + 2) throw this.#exceeded("bytes");
    this.#at = end;
    if (!this.#take(":")) throw this.#expected("':'");
    const key = this.#text.slice(start + 1, end - 1);
    return key.includes("\\") ? JSON.parse(`"${key}"`) : key;
  }

  /** Moves past one value, and returns its length. */
  #skipValue(): number {
    const first = this.#peek();
    const start = this.#at;
    if (first === '"') this.#at = this.#stringEnd(start);
    else if (first === "[" || first === "{") this.#at = this.#containerEnd(start);
    else while (this.#at < this.#text.length && !endsScalar(this.#text.charCodeAt(this.#at))) this.#at++;

    const length = this.#at - start;
    if (length === 0) throw this.#expected("a value");
    // A UTF-16 unit is one to three bytes, so most values need no counting.
    const { bytes } = this.#limits;
    if (length > bytes || (length * 3 > bytes && utf8Length(this.#text.slice(start, this.#at)) > bytes)) {
      throw this.#exceeded("bytes");
    }
    return length;
  }

  #containerEnd(start: number): number {
    const text = this.#text;
    const stop = Math.min(text.length, start + this.#limits.bytes);
    let depth = 0;
    for (let at = start; at < stop; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) at = this.#stringEnd(at) - 1;
      else if (code === OPEN_BRACKET || code === OPEN_BRACE) {
        if (++depth > this.#limits.depth) throw this.#exceeded("depth");
      } else if ((code === CLOSE_BRACKET || code === CLOSE_BRACE) && --depth === 0) return at + 1;
    }
    if (stop < text.length) throw this.#exceeded("bytes");
    throw new SyntaxError(`The '${text[start]}' at position ${start} is never closed`);
  }

  #stringEnd(start: number): number {
    const text = this.#text;
    for (let quote = text.indexOf('"', start + 1); quote !== -1; quote = text.indexOf('"', quote + 1)) {
      let backslashes = 0;
      while (text.charCodeAt(quote - 1 - backslashes) === BACKSLASH) backslashes++;
      if (backslashes % 2 === 0) return quote + 1;
    }
    throw new SyntaxError(`The string at position ${start} is never closed`);
  }

  /** The next character that is not white space. */
  #peek(): string | undefined {
    while (isSpace(this.#text.charCodeAt(this.#at))) this.#at++;
    return this.#text[this.#at];
  }

  #take(character: string): boolean {
    if (this.#peek() !== character) return false;
    this.#at++;
    return true;
  }

  #expected(what: string): SyntaxError {
    return new SyntaxError(`Expected ${what} at position ${this.#at}`);
  }

  #exceeded(limit: "depth" | "bytes" | "items"): JsonLimitError {
    return new JsonLimitError(limit, this.#path.join("."), this.#limits[limit]);
  }
}

function utf8Length(text: string): number {
  return new TextEncoder().encode(text).length;
}
