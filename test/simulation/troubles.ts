/**
 * What can go wrong between a node and storage.
 *
 * - outage: every call fails, and no wake-up arrives.
 * - flaky: some calls fail, before or after they commit.
 * - slow: calls, answers and wake-ups take up to `SLOWEST_MS` each.
 */
export type NodeTrouble = "outage" | "flaky" | "slow";

/** A poisoned call throws a plain error when it touches the lane. A locked lane makes writes throw `Contention`. */
export type LaneTrouble = "poisoned readLanes" | "poisoned readEvents" | "poisoned settle" | "locked";

export const SLOWEST_MS = 1500;

/** The spells of trouble that one node or one lane has had, by the elapsed time. */
export class Troubles<Kind> {
  readonly #spells: { kind: Kind; from: number; until: number }[] = [];

  begin(kind: Kind, ms: number): void {
    this.#spells.push({ kind, from: performance.now(), until: performance.now() + ms });
  }

  has(kind: Kind): boolean {
    return this.#spells.some((spell) => spell.kind === kind && performance.now() < spell.until);
  }

  hadAnySince(time: number): boolean {
    return this.#spells.some((spell) => spell.until > time);
  }

  /** When the latest stretch of `ms` without any trouble began. */
  lastCalm(ms: number): number {
    let end = performance.now();
    for (const { kind, from, until } of this.#spells.toReversed()) {
      // A call from the last moment of a slow spell has yet to travel there, and perhaps back.
      const isOver = until + (kind === "slow" ? SLOWEST_MS : 0) <= end - ms;
      if (!isOver) end = Math.min(end, from);
    }
    return end - ms;
  }
}
