export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function indexBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T> {
  return new Map(items.map((item) => [keyOf(item), item]));
}

export function distinct<T>(items: T[]): T[] {
  return [...new Set(items)];
}

/** The first items whose sizes add up to no more than `most`, and always at least one. */
export function fitting<T extends { size: number }>(items: T[], most: number): T[] {
  let total = 0;
  return items.filter(({ size }, index) => {
    total += size;
    return total <= most || index === 0;
  });
}

export function* slicesOf<T>(items: T[], length: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += length) yield items.slice(start, start + length);
}

export function idsOf(rows: { id: string }[]): string[] {
  return rows.map((row) => row.id);
}

/** Keeps a count for each key, and forgets a key whose count is back at zero. */
export function addTo(counts: Map<string, number>, key: string, amount: number): void {
  const count = (counts.get(key) ?? 0) + amount;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

export function getOrAdd<Key, Value>(map: Map<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
