// An event gets its `updated_at` just before its transaction commits, so events become visible out of order:
// by milliseconds as a rule, and by longer while storage is slow. A cursor would skip them. Instead,
// several readers cross the same timeline, each a fixed lag behind the server's clock:
//
//   ── forgotten ──┤ 2 min ─────┤ 15 s ───┤ 2 s ── now ──▶
//
// The foremost reads past its position to the newest event. Those behind it find the stragglers. An id is
// remembered until the hindmost has passed it, so memory holds a few minutes of ids and about a page of events.

import type { Event, Page } from "../../client/index.ts";
import { LARGEST_PAGE, Listing } from "../../client/listing.ts";
import { MINUTE, SECOND } from "../../rules/duration.ts";

/** Hindmost first, so that a poll yields the oldest events first. */
const SWEEP_LAGS = [2 * MINUTE, 15 * SECOND];
/** Covers an ordinary commit, and the clocks of two nodes that differ a little. */
const OVERLAP = 2 * SECOND;
/** A sweep waits for this much new ground, which spares most polls two requests. */
const SWEEP_STEP = 5 * SECOND;

export interface EventQuery {
  limit: number;
  updated_after: string;
  updated_before?: string;
  cursor?: string;
}

export interface EventSource {
  /** The server's time, or a little before it. */
  now(): number;
  /** Newest first. */
  list(query: EventQuery): Promise<Page<Event>>;
}

/** Every event of a source, once. */
export class Feed {
  readonly #source: EventSource;
  /** Each reader has read everything before its `position`. */
  readonly #sweeps: { lag: number; position: number }[];
  #position: number;
  /** When each entered the log, by id. */
  readonly #seen = new Map<string, number>();

  /** Begins with the events that entered the log at `since`. */
  constructor(source: EventSource, since: number) {
    this.#source = source;
    this.#sweeps = SWEEP_LAGS.map((lag) => ({ lag, position: since }));
    this.#position = since;
  }

  /** Begins with the first event that is not visible yet. */
  static async fromNow(source: EventSource): Promise<Feed> {
    const feed = new Feed(source, source.now() - OVERLAP);
    for await (const _ of feed.poll());
    return feed;
  }

  /** How many ids are in memory. */
  get remembered(): number {
    return this.#seen.size;
  }

  /** What has become visible since the last poll. It reads only as fast as the caller takes events. */
  async *poll(): AsyncGenerator<Event> {
    const now = this.#source.now();
    // What a reader further behind has just covered needs no reading by those ahead.
    let covered = -Infinity;
    for (const [index, sweep] of this.#sweeps.entries()) {
      const from = Math.max(sweep.position, covered);
      const to = now - sweep.lag;
      if (to - from >= SWEEP_STEP) {
        const isLastLook = index === 0;
        yield* this.#unseen(from, to, isLastLook);
        sweep.position = to;
        if (isLastLook) this.#forgetBefore(to);
      }
      covered = Math.max(sweep.position, covered);
    }
    yield* this.#unseen(Math.max(this.#position, covered), undefined, false);
    this.#position = now - OVERLAP;
  }

  async *#unseen(from: number, to: number | undefined, isLastLook: boolean): AsyncGenerator<Event> {
    for await (const event of oldestFirst(this.#source, from, to)) {
      if (this.#seen.has(event.id)) continue;
      if (!isLastLook) this.#seen.set(event.id, Date.parse(event.updated_at));
      yield event;
    }
  }

  #forgetBefore(time: number): void {
    for (const [id, enteredAt] of this.#seen) if (enteredAt < time) this.#seen.delete(id);
  }
}

/**
 * The API lists newest first, and a backlog may not fit in memory. So this walks back noting only the time
 * at which each page ends, and then reads those stretches again, going forward.
 */
async function* oldestFirst(
  source: EventSource,
  from: number,
  to: number | undefined,
): AsyncGenerator<Event> {
  const stretches: EventQuery[] = [];
  for (let end = to; ; ) {
    const { data, has_more } = await source.list(between(from, end));
    const oldest = data.at(-1);
    if (!has_more || !oldest) {
      yield* data.reverse();
      break;
    }
    const start = Date.parse(oldest.updated_at);
    stretches.push(between(start, end));
    end = start;
  }
  for (const stretch of stretches.reverse()) {
    const events = await new Listing((cursor) => source.list({ ...stretch, cursor })).all();
    yield* events.reverse();
  }
}

/** Includes `from` and excludes `to`. The API excludes both. */
function between(from: number, to: number | undefined): EventQuery {
  const iso = (time: number) => new Date(time).toISOString();
  return {
    limit: LARGEST_PAGE,
    updated_after: iso(from - 1),
    ...(to !== undefined && { updated_before: iso(to) }),
  };
}
