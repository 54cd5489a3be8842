// An event is erased in steps: first its data, which also cancels it, and then the responses to it, a slice at a
// time. Each step can be taken again, so an erasure that is cut short can be asked for again.

import { notFound } from "../rules/refusal.ts";
import { lockAccount } from "../store/config/accounts.ts";
import type { Db } from "../store/db.ts";
import { eraseData, eraseResponseBodies } from "../store/log/cancelled.ts";
import { deleteDataSlice } from "../store/log/slices.ts";
import { audit, auditNothing } from "./audit.ts";
import { type DeliveryRef, type EventRef, eventEntry, withdrawEvent } from "./cancel.ts";

/** Returns the deliveries that were pending. */
export async function eraseEvent(db: Db, event: EventRef, now: number): Promise<DeliveryRef[]> {
  const cancelled = await withdrawEvent(db, event, now);
  if (await eraseData(db, event.id, now)) audit(db, eventEntry("event.erased", event, cancelled));
  else auditNothing(db);
  db.scrubber?.request();
  return cancelled;
}

export async function eraseResponses(db: Db, deliveryIds: string[]): Promise<void> {
  auditNothing(db);
  eraseResponseBodies(db, deliveryIds);
  db.scrubber?.request();
}

/** It never entered the log, so nothing of it is kept. */
export async function eraseRejectedEvent(db: Db, { id, account }: Omit<EventRef, "module">): Promise<void> {
  if (!(await lockAccount(db, account))) throw notFound("event");
  await deleteDataSlice(db, "rejected_events", db.oneOf("id", [id]));
  audit(db, { action: "rejected_event.erased", account, target_id: id });
  db.scrubber?.request();
}
