import type { FrameLocator, Locator, Page } from "playwright-core";
import { describe, expect } from "vitest";
import { type Body, Relay } from "../../src/client/index.ts";
import { MINUTE } from "../../src/rules/duration.ts";
import { type Clock, systemClock } from "../../src/runtime/clock.ts";
import type { Environment } from "../../src/settings/settings.ts";
import { hasBrowser } from "../support/browser.ts";
import { type Receiver, type Step, startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY, type Database, databases, startRelay } from "../support/relay.ts";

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

/** Presses the open dialog's button, and waits for the dialog to close. */
export async function confirm(page: Page, name: string): Promise<void> {
  await button(page.getByRole("dialog"), name).click();
  await expectCount(page.getByRole("dialog"), 0);
}

/** Moves a page that has `clock.install()` past the slowest of its refreshes. */
export const refresh = (page: Page) => page.clock.fastForward(MINUTE);

/** Waits until nothing on the page is still loading. */
export const loaded = (page: Page) => expectCount(page.getByRole("status", { name: "Loading" }), 0);

export const onEachDatabase = (tests: (database: Database) => void) =>
  describe.runIf(hasBrowser).each(databases)("on %s", tests);

/** Keeps the answers to some writes from the page, until the returned function is called. */
export async function holdAnswers(page: Page, url: RegExp): Promise<() => void> {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await page.route(url, async (route) => {
    if (route.request().method() === "GET") return route.continue();
    const response = await route.fetch();
    await released;
    await route.fulfill({ response });
  });
  return release;
}

/** A host page with a frame for each link, titled by its key. */
export function embed(host: Receiver, links: Record<string, string>): void {
  const frames = Object.entries(links).map(
    ([title, url]) => `<iframe title="${title}" width="1100" height="680" src="${url}"></iframe>`,
  );
  host.answer({ status: 200, headers: { "content-type": "text/html" }, body: frames.join("") });
}

export const expectFocus = (locator: Locator) => locator.and(locator.page().locator(":focus")).waitFor();

/** Relay, by default on the browser's clock, with an account, and a profile `once` that never retries. */
export async function startService(database: Database, env?: Environment, clock: Clock = systemClock) {
  const relay = await startRelay({ database, clock, env });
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

    /** Signs a page in, as the whole account unless told otherwise, and goes to a path. */
    async open(page: Page, path = "", who: Body<"POST /admin/v1/dashboard_links"> = { account: ACCOUNT }) {
      await page.goto((await admin.dashboard.createLink(who)).url);
      await heading(page, "Overview").waitFor();
      if (path) await page.goto(`${relay.url}/#/${path}`);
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
