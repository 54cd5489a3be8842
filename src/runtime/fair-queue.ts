/** A queue in which keys take turns. Each key's own items keep their order, and none is in it twice. */
export class FairQueue<T> {
  // A Map iterates in insertion order, so deleting a key and setting it again sends it to the back.
  readonly #turns = new Map<string, Set<T>>();

  get isEmpty(): boolean {
    return this.#turns.size === 0;
  }

  push(key: string, item: T): void {
    const items = this.#turns.get(key);
    if (items) items.add(item);
    else this.#turns.set(key, new Set([item]));
  }

  shift(): T | undefined {
    for (const [key, items] of this.#turns) {
      for (const item of items) {
        items.delete(item);
        this.#turns.delete(key);
        if (items.size > 0) this.#turns.set(key, items);
        return item;
      }
    }
    return undefined;
  }
}
