import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import { expect, vi } from "vitest";
import { SECOND } from "../../src/rules/duration.ts";
import { ACCOUNT, type Delivery, type Endpoint, type Page, type Published } from "../support/api.ts";
import { type Received, type Step, startReceiver } from "../support/receiver.ts";
import { type Database, startRelay, type TestRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";

export const PROFILES = ["standard", "relay"] as const;
export type BuiltIn = (typeof PROFILES)[number];

type Fields = Record<string, unknown>;

/** A Relay with one endpoint, which has these fields and whose receiver follows this script. */
export async function setUp(database: Database, script: Step[] = [], fields: Fields = {}) {
  const relay = await startRelay({ database });
  return { relay, ...(await addEndpoint(relay, script, fields)) };
}

export async function addEndpoint(relay: TestRelay, script: Step[] = [], fields: Fields = {}) {
  const receiver = await startReceiver(...script);
  return { receiver, endpoint: await relay.createEndpoint({ url: receiver.url, ...fields }) };
}

export const pathOf = (endpoint: Endpoint) => `/public/v1/webhook_endpoints/${endpoint.id}`;

async function call<Body>(relay: TestRelay, method: string, path: string, body?: unknown): Promise<Body> {
  const answer = await relay.request<Body>(method, path, { body });
  if (answer.status >= 300) throw new Error(`${method} ${path} answered ${answer.status}: ${answer.text}`);
  return answer.body;
}

export function edit(relay: TestRelay, endpoint: Endpoint, changes: Fields) {
  return call<Fields>(relay, "PATCH", pathOf(endpoint), changes);
}

export function putProfile(relay: TestRelay, name: string, definition: Fields) {
  return call<Fields>(relay, "PUT", `/admin/v1/profiles/${name}`, definition);
}

export async function rotateSecret(relay: TestRelay, endpoint: Endpoint, body?: Fields): Promise<string> {
  return (await call<{ secret: string }>(relay, "POST", `${pathOf(endpoint)}/secret/rotate`, body)).secret;
}

export function sendTest(relay: TestRelay, endpoint: Endpoint) {
  return call<Fields>(relay, "POST", `${pathOf(endpoint)}/test`);
}

export function resend(relay: TestRelay, { id, endpoint_id }: Delivery) {
  return relay.request<Delivery>(
    "POST",
    `/public/v1/webhook_endpoints/${endpoint_id}/deliveries/${id}/retry`,
  );
}

/** Oldest first. */
export async function attemptsOf(relay: TestRelay, { id }: Delivery): Promise<Fields[]> {
  return (await call<Page<Fields>>(relay, "GET", `/public/v1/deliveries/${id}/attempts`)).data.reverse();
}

/** Publishes `data` as it is written. */
export function publishText(relay: TestRelay, data: string) {
  const body = `{"account":"${ACCOUNT}","type":"invoice.paid","data":${data}}`;
  return call<Published>(relay, "POST", "/admin/v1/events", body);
}

/** Returns the events' ids. */
export async function publishMany(relay: TestRelay, count: number, fields: Fields = {}): Promise<string[]> {
  const ids: string[] = [];
  while (ids.length < count) {
    const length = Math.min(count - ids.length, 1000);
    const events = Array.from({ length }, () => ({
      account: ACCOUNT,
      type: "invoice.paid",
      data: 1,
      ...fields,
    }));
    const { data } = await call<{ data: Published[] }>(relay, "POST", "/admin/v1/events/batch", { events });
    ids.push(...data.map((event) => event.id));
  }
  return ids;
}

/** Publishes an event, and returns its delivery once the first attempt is recorded. */
export async function firstAttempt(relay: TestRelay): Promise<Delivery> {
  return relay.waitForDelivery({ event_id: (await relay.publish()).id, attempts: 1 });
}

/** Moves the clock to the delivery's next attempt, and returns the delivery once that is recorded. */
export function nextAttempt(relay: TestRelay, delivery: Delivery): Promise<Delivery> {
  relay.clock.advanceTo(dueAt(delivery));
  return relay.waitForDelivery({ id: delivery.id, attempts: delivery.attempts + 1 });
}

export function dueAt({ id, next_attempt_at }: Delivery): number {
  if (next_attempt_at === null) throw new Error(`${id} has no next attempt`);
  return Date.parse(next_attempt_at);
}

export async function allDeliveries(relay: TestRelay): Promise<Delivery[]> {
  const deliveries: Delivery[] = [];
  for (let query: string | null = ""; query !== null; ) {
    const page: Page<Delivery> = await call(relay, "GET", `/public/v1/deliveries?limit=250${query}`);
    deliveries.push(...page.data);
    query = page.next_cursor && `&cursor=${encodeURIComponent(page.next_cursor)}`;
  }
  return deliveries;
}

/** Waits until no more than `count` deliveries are pending. */
export async function pendingFallsTo(relay: TestRelay, count: number): Promise<void> {
  await waitFor(`at most ${count} pending deliveries`, async () => {
    return (await relay.deliveries({ status: "pending", limit: `${count + 1}` })).length <= count;
  });
}

/** Lets seconds pass until the node has given up its idle lanes, and so forgotten them. */
export async function lanesAreReleased(relay: TestRelay): Promise<void> {
  await waitFor("the lanes to be released", async () => {
    relay.clock.advance(SECOND);
    return (await relay.query("select owner from lanes where owner is not null")).length === 0;
  });
  // The commit shows before the node has heard of it. This answer comes from storage too, and so after that.
  await relay.request("GET", "/readyz");
}

/** Takes another account's event all the way through, so that whatever was free to go before it has gone. */
export async function letOthersGo(relay: TestRelay): Promise<void> {
  await addEndpoint(relay, [], { account: "bystander", event_types: ["ping"] });
  const event = await relay.publish({ account: "bystander", type: "ping" });
  await relay.waitForDelivery({ event_id: event.id, status: "succeeded" });
}

/** Whether the format's own npm package accepts the request at time `now`. */
export function verifies(format: BuiltIn, { body, headers }: Received, secret: string, now: number): boolean {
  const date = vi.spyOn(Date, "now").mockReturnValue(now);
  try {
    if (format === "standard") new Webhook(secret).verify(body, headers);
    else Stripe.webhooks.constructEvent(body, headers["relay-signature"] ?? "", secret);
    return true;
  } catch {
    return false;
  } finally {
    date.mockRestore();
  }
}

export const eventIdOf = (request: Received): string => JSON.parse(request.text).id;

export function lastOf<T>(items: T[]): T {
  const last = items.at(-1);
  if (last === undefined) throw new Error("The list is empty");
  return last;
}

export function expectBetween(value: number, least: number, most: number): void {
  expect(value).toBeGreaterThanOrEqual(Math.round(least));
  expect(value).toBeLessThanOrEqual(Math.round(most));
}

export const iso = (time: number) => new Date(time).toISOString();
