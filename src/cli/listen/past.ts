// An endpoint gets no event that is older than itself, not even from a replay. Those are read from the log.

import type { Event, Page } from "../../client/index.ts";
import { LARGEST_PAGE, Listing } from "../../client/listing.ts";
import type { Query } from "../../client/types.ts";

type EventQuery = Query<"GET /public/v1/events">;

/**
 * The events that have entered the log from `since` until now, oldest first. The API lists newest first, and they may not fit in
 * memory. So this walks back noting only the time at which each page ends, and then reads those stretches again, going forward.
 */
export async function* pastEvents(
  list: (query: EventQuery) => Promise<Page<Event>>,
  since: number,
): AsyncGenerator<Event> {
  const stretches: EventQuery[] = [];
  for (let end: number | undefined; ; ) {
    const { data, has_more } = await list(between(since, end));
    const [newest, oldest] = [data[0], data.at(-1)];
    if (!has_more || !newest || !oldest) {
      yield* data.reverse();
      break;
    }
    const start = Date.parse(oldest.updated_at);
    // The newest stretch is read last, and without an end it would hold all that is published until then.
    stretches.push(between(start, end ?? Date.parse(newest.updated_at) + 1));
    end = start;
  }
  for (const stretch of stretches.reverse()) {
    const events = await new Listing((cursor) => list({ ...stretch, cursor })).all();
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
