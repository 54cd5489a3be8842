import type * as z from "zod";
import type { EVENT_ROUTES, NewEvent } from "../contract/events.ts";
import { IDEMPOTENCY_KEY } from "../contract/route.ts";
import { newId } from "../rules/ids.ts";
import { notFound, Refusal } from "../rules/refusal.ts";
import { storedKey } from "../store/log/idempotency.ts";
import type { Context, Handlers } from "./handler.ts";
import { idempotencyKeyOf } from "./once.ts";

export const eventHandlers: Handlers<typeof EVENT_ROUTES> = {
  async "POST /admin/v1/events"(context, { body, header }) {
    const [receipt] = await publish(context, [
      { ...body, idempotency_key: keyOf(body, idempotencyKeyOf(header)) },
    ]);
    if (!receipt) throw new Error("A publish gave no receipt");
    return receipt;
  },

  async "POST /admin/v1/events/batch"(context, { body, header }) {
    // The header stands for the whole batch, so each event without a key of its own gets one by position.
    const batchKey = idempotencyKeyOf(header);
    const events = body.events.map((event, index) => ({
      ...event,
      idempotency_key: event.idempotency_key ?? (batchKey && `${batchKey}#${index}`),
    }));
    return { data: await publish(context, events) };
  },

  "GET /public/v1/events": ({ engine, view }, { query }) => engine.listEvents(view, query),

  async "GET /public/v1/events/{id}"({ engine, view }, { params }) {
    const event = await engine.findEvent(view, params.id);
    if (!event) throw notFound("event");
    return event;
  },

  "GET /admin/v1/rejected_events": ({ engine, view }, { query }) =>
    engine.listRejectedEvents({ ...view, account: query.account ?? null }, query),

  async "GET /admin/v1/rejected_events/{id}"({ engine, view }, { params }) {
    const event = await engine.findRejectedEvent(view, params.id);
    if (!event) throw notFound("rejected event");
    return event;
  },
};

async function publish({ publisher, now }: Context, events: z.output<typeof NewEvent>[]) {
  return publisher.publish(
    events.map(({ account, type, data, idempotency_key: key }) => ({
      id: newId("evt", now),
      account,
      type,
      data: data.text,
      idempotency_key: key ? storedKey(account, key) : null,
      created_at: now,
    })),
  );
}

function keyOf(body: { idempotency_key?: string | null }, header: string | undefined) {
  if (header === undefined) return body.idempotency_key;
  if (body.idempotency_key && body.idempotency_key !== header) {
    throw new Refusal(
      "invalid_request",
      `idempotency_key and the ${IDEMPOTENCY_KEY} header differ. Send one.`,
      "idempotency_key",
    );
  }
  return header;
}
