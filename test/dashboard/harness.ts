import type { FrameLocator, Locator, Page } from "playwright-core";
import { expect } from "vitest";
import { Relay } from "../../src/client/index.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import type { Environment } from "../../src/settings/settings.ts";
import { type Step, startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY, startRelay } from "../support/relay.ts";

type Scope = Page | FrameLocator | Locator;

export const button = (scope: Scope, name: string | RegExp) =>
  scope.getByRole("button", { name, exact: true });

export const link = (scope: Scope, name: string | RegExp) => scope.getByRole("link", { name, exact: true });

export const heading = (scope: Scope, name: string | RegExp) =>
  scope.getByRole("heading", { name, exact: true, level: 1 });

/** A table's rows, without its header. */
export const rows = (page: Page, name: string) =>
  page
    .getByRole("table", { name, exact: true })
    .getByRole("row")
    .filter({ has: page.getByRole("cell") });

export const expectCount = (locator: Locator, count: number) =>
  expect.poll(() => locator.count(), { interval: 100 }).toBe(count);

/** Goes to a screen through the navigation. */
export async function visit(scope: Scope, name: string): Promise<void> {
  await link(scope.getByRole("navigation"), new RegExp(`^${name}`)).click();
  await heading(scope, name).waitFor();
}

/** Waits until nothing on the page is still loading. */
export const loaded = (page: Page) => expectCount(page.getByRole("status", { name: "Loading" }), 0);

/** Relay on the browser's clock, with an account, and a profile `once` that never retries. */
export async function startService(env?: Environment) {
  const relay = await startRelay({ clock: systemClock, env });
  const connect = (apiKey: string) => new Relay({ url: relay.url, apiKey, retries: 0 });
  const admin = connect(ADMIN_KEY);
  await admin.accounts.put(ACCOUNT, { name: "Acme" });
  await admin.profiles.put("once", { schedule: [] });

  return {
    relay,
    admin,
    connect,
    account: admin.forAccount(ACCOUNT),

    async linkFor(who: { member?: string; read_only?: boolean } = {}): Promise<string> {
      return (await admin.dashboard.createLink({ account: ACCOUNT, ...who })).url;
    },

    /** An endpoint with a receiver of its own. */
    async addEndpoint(answer: Step, fields: Record<string, unknown> = {}) {
      const receiver = await startReceiver(answer);
      return { receiver, ...(await relay.createEndpoint({ url: receiver.url, profile: "once", ...fields })) };
    },

    /** Publishes an event, and waits for the first attempt of its delivery. */
    async deliver(fields?: Record<string, unknown>) {
      return relay.waitForDelivery({ event_id: (await relay.publish(fields)).id, attempts: 1 });
    },

    /** An API key of `ana`, an owner. */
    async addKey(name: string) {
      await admin.members.put(ACCOUNT, "ana", { email: "ana@example.com", role: "owner" });
      const scopes = ["webhooks:write", "*:read"];
      return admin.forAccount(ACCOUNT).apiKeys.create({ member: "ana", name, scopes });
    },
  };
}
