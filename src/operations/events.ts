import type { z } from "zod";
import { type EVENT_ROUTES, idempotencyKey, type NewEvent } from "../contract/events.ts";
import { newId } from "../rules/ids.ts";
import { notFound, Refusal } from "../rules/refusal.ts";
import type { StoredEvent } from "../store/log/events.ts";
import { storedKey } from "../store/queue/idempotency.ts";
import type { Context, Handlers } from "./handler.ts";

const HEADER = "Idempotency-Key";

export const eventHandlers: Handlers<typeof EVENT_ROUTES> = {
  async "POST /admin/v1/events"(context, { body, header }) {
    const [receipt] = await publish(context, [{ ...body, idempotency_key: keyOf(body, header(HEADER)) }]);
    if (!receipt) throw new Error("A publish gave no receipt");
    return receipt;
  },

  async "POST /admin/v1/events/batch"(context, { body, header }) {
    // The header stands for the whole batch, so each event without a key of its own gets one by position.
    const batchKey = keyOf({}, header(HEADER));
    const events = body.events.map((event, index) => ({
      ...event,
      idempotency_key: event.idempotency_key ?? (batchKey && `${batchKey}#${index}`),
    }));
    return { data: await publish(context, events) };
  },

  async "GET /public/v1/events"({ store, view }, { query }) {
    const page = await store.listEvents(view, query);
    return { ...page, data: page.data.map(showEvent) };
  },

  async "GET /public/v1/events/{id}"({ store, view }, { params }) {
    const event = await store.findEvent(view, params.id);
    if (!event) throw notFound("event");
    return showEvent(event);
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
  // Clients encode other characters differently, so a retry might not match its first request.
  if (!idempotencyKey.safeParse(header).success || /[^ -~]/.test(header)) {
    throw new Refusal(
      "invalid_request",
      `The ${HEADER} header must be 1-255 printable ASCII characters.`,
      HEADER,
    );
  }
  if (body.idempotency_key && body.idempotency_key !== header) {
    throw new Refusal(
      "invalid_request",
      `idempotency_key and the ${HEADER} header differ. Send one.`,
      "idempotency_key",
    );
  }
  return header;
}

function showEvent(event: StoredEvent) {
  return { ...event, updated_at: event.created_at };
}
