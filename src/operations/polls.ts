import type { POLL_ROUTES } from "../contract/polls.ts";
import type { PollReading } from "../engine/poll.ts";
import { planWithoutApi } from "../rules/access.ts";
import { type Cursor, opensPoll, readCursor, START, writeCursor, wrongPollSecret } from "../rules/polling.ts";
import { endpointDisabled, Refusal } from "../rules/refusal.ts";
import { type Context, type Handlers, ownAccount } from "./handler.ts";

/** A poll that has a long backlog to close is refused after this many slices, and the next goes on. */
const MOST_SETTLES = 20;

export const pollHandlers: Handlers<typeof POLL_ROUTES> = {
  async "POST /public/v1/webhook_endpoints/{id}/poll"(context, { params: { id }, body, idle }) {
    const { polls, clock } = context;
    const given = body.cursor ? readCursor(id, body.cursor) : START;
    const deadline = clock.elapsed() + (body.wait ?? 0);
    // Before the first read, so that no wake-up falls between the two.
    const watch = polls.watch(ownAccount(context), id);
    try {
      for (;;) {
        const { page, stamp } = await collect(context, id, given, body.limit);
        const isEmpty = page.events.length === 0;
        if (isEmpty && (await idle((hungUp) => watch.forChange(stamp, deadline, hungUp)))) continue;
        const data = page.events.map((event) => ({ ...event, timestamp: event.created_at }));
        return { data, cursor: writeCursor(id, page.cursor) };
      }
    } finally {
      watch.end();
    }
  },
};

/** Settles what is at the head of the queue, and reads what follows. */
async function collect(
  context: Context,
  id: string,
  cursor: Cursor,
  limit: number,
): Promise<Required<PollReading>> {
  const { engine, keyring, caller, clock, activity, pacing } = context;
  for (let settles = 0; ; settles++) {
    const reading = await pacing.readPoll(ownAccount(context), () => engine.readPoll(id, cursor, limit));
    // The secret may have been rotated, or the endpoint deleted, while the poll waited.
    if (
      !reading ||
      !opensPoll(keyring.open(reading.target.credentials), caller.credential?.hash, clock.now())
    )
      throw wrongPollSecret();
    const { target, page } = reading;
    if (!page && settles < MOST_SETTLES) {
      activity.countPolled(await engine.settlePoll(id, cursor, clock.now()));
      continue;
    }
    if (!target.api_access) throw planWithoutApi();
    if (target.disabled_reason) throw endpointDisabled();
    if (page) return { ...reading, page };
    // An empty answer would tell the receiver that nothing is left.
    const message =
      "Relay is closing many deliveries that this endpoint may no longer have. Poll again for what follows them.";
    throw new Refusal("rate_limited", message);
  }
}
