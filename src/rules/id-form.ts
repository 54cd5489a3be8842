// Reading ids and what people paste with them, which a browser can do too. ids.ts makes them.

/** Undefined unless the text has the form of an id. */
export function prefixOfId(text: string): string | undefined {
  return /^([a-z]+)_[0-9A-Za-z]{22}$/.exec(text)?.[1];
}

/** For ids of any two kinds, which sort by time after their prefixes. */
export function isMadeAfter(id: string, other: string): boolean {
  return id.slice(-22) > other.slice(-22);
}

/** What is copied from a log or a mail often brings its quotes along. */
export function withoutQuotes(text: string): string {
  return text.replace(/^["'`“”‘’„«»]+/, "").replace(/(?<!["'`“”‘’«»,;])["'`“”‘’«»,;]+$/, "");
}
