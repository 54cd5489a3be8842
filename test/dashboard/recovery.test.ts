import type { Locator, Page } from "playwright-core";
import { expect, test } from "vitest";
import { shareBrowser } from "../support/browser.ts";
import { type Receiver, startReceiver } from "../support/receiver.ts";
import { ACCOUNT } from "../support/relay.ts";
import { button, expectCount, heading, link, onEachDatabase, rows, startService, visit } from "./harness.ts";

const openTab = shareBrowser();

const eventIdsAt = ({ requests }: Receiver) => requests.map(({ headers }) => headers["webhook-id"]);

/** More stops than any screen has. */
const MOST_TABS = 60;

async function tabTo(page: Page, target: Locator): Promise<void> {
  await target.waitFor();
  for (let presses = 0; presses < MOST_TABS; presses++) {
    if (await target.and(page.locator(":focus")).count()) return;
    await page.keyboard.press("Tab");
  }
  throw new Error(`Tab never reaches ${target}`);
}

onEachDatabase((database) => {
  test("a customer adds an endpoint, sees a delivery fail, fixes the receiver and replays it", async () => {
    const { relay, admin, linkFor } = await startService(database);
    const receiver = await startReceiver({ status: 500, body: "The database is down" });
    const { page } = await openTab();
    await page.goto(await linkFor());

    await button(page, "Add endpoint").click();
    expect(page.url()).not.toContain("token");
    const dialog = page.getByRole("dialog", { name: "Add endpoint" });
    await dialog.getByRole("textbox", { name: "URL" }).fill("not a URL");
    await dialog.getByRole("textbox", { name: "Search or type an event type" }).fill("invoice.*");
    await button(dialog, "Add endpoint").click();
    await dialog.getByRole("alert").filter({ hasText: "URL" }).waitFor();
    await dialog.getByRole("textbox", { name: "URL" }).fill(` ${receiver.url}/hooks `);
    await button(dialog, "Add endpoint").click();
    await heading(page, `127.0.0.1:${receiver.port}/hooks`).waitFor();

    const endpoints = (await admin.endpoints.list()).data;
    expect(endpoints).toMatchObject([{ url: `${receiver.url}/hooks`, event_types: ["invoice.*"] }]);
    for (const { id } of endpoints) await admin.endpoints.update(id, { profile: "once" });

    await visit(page, "Failed");
    await page.getByText("Nothing to replay").waitFor();
    const event = await relay.publish();
    await link(rows(page, "Deliveries").filter({ hasText: "500" }), "invoice.paid").click();
    expect(await page.getByRole("figure", { name: "Response body" }).innerText()).toBe(
      "The database is down",
    );

    receiver.answer(200);
    await visit(page, "Failed");
    await button(rows(page, "Deliveries"), "Replay").click();
    await page.getByText("Nothing to replay").waitFor();
    await link(page, "View delivery").click();
    await heading(page, "invoice.paid").waitFor();
    await page.getByText("Succeeded", { exact: true }).waitFor();
    expect(eventIdsAt(receiver)).toEqual([event.id, event.id]);
  });

  test("Replay all counts first, and reaches past the first page", async () => {
    const { admin, account, addEndpoint, linkFor } = await startService(database);
    const { receiver } = await addEndpoint(500);
    const event = { account: ACCOUNT, type: "invoice.paid", data: {} };
    await admin.events.publishBatch([...Array(52).fill(event), { ...event, type: "order.placed" }]);
    await expect.poll(async () => (await account.stats()).unresolved).toBe(53);
    const { page } = await openTab();
    await page.goto(await linkFor());

    await visit(page, "Failed");
    await expectCount(rows(page, "Deliveries"), 50);
    await button(page, "Load more").click();
    await expectCount(rows(page, "Deliveries"), 53);
    expect(await button(page, "Load more").count()).toBe(0);

    receiver.answer(200);
    await page.getByRole("combobox", { name: "Event type" }).fill("invoice.paid");
    await button(page, "Replay all").click();
    await button(page, "Replay 52 deliveries").waitFor();
    expect(receiver.requests).toHaveLength(53);
    await button(page, "Replay 52 deliveries").click();
    await page.getByText("52 deliveries queued.").waitFor();
    await button(page, "Close").click();
    await button(page, "Clear filters").click();
    await expectCount(rows(page, "Deliveries"), 1);
    await link(page, "order.placed").waitFor();
    await expect.poll(async () => (await account.stats()).totals.succeeded).toBe(52);
  });

  test("a disabled endpoint says why, and is re-enabled and recovered in one step", async () => {
    const { relay, addEndpoint, deliver, linkFor } = await startService(database);
    const { id, receiver } = await addEndpoint(500);
    const first = await deliver();
    receiver.answer(410);
    const second = await deliver();
    await expect.poll(() => relay.endpoint(id)).toMatchObject({ disabled_reason: "gone" });
    await relay.publish();
    const { page } = await openTab();
    await page.goto(await linkFor());

    await link(page.getByRole("region", { name: "Needs attention" }), /127\.0\.0\.1/).click();
    await heading(page, /127\.0\.0\.1/).waitFor();
    await page.getByText("Disabled because it answered 410 Gone.").waitFor();
    receiver.answer(200);
    await button(page, "Re-enable and recover").click();
    await button(page.getByRole("dialog"), "Re-enable and recover").click();
    await page.getByText("2 deliveries queued.").waitFor();
    await button(page, "Close").click();
    await expectCount(rows(page, "Deliveries").filter({ hasText: "Succeeded" }), 2);
    expect(eventIdsAt(receiver).slice(2).sort()).toEqual([first.event_id, second.event_id].sort());
    expect(await relay.endpoint(id)).toMatchObject({ status: "enabled" });
  });

  test("with the keyboard alone, Retry now brings a failing endpoint's next attempt forward", async () => {
    const { relay, admin, addEndpoint, deliver, linkFor } = await startService(database);
    await admin.profiles.put("patient", { schedule: ["1h"] });
    const { id, receiver } = await addEndpoint(503, { profile: "patient" });
    const delivery = await deliver();
    const { page } = await openTab();
    await page.goto(await linkFor());
    await heading(page, "Overview").waitFor();

    await page.keyboard.press("/");
    await page.keyboard.insertText(`"${id}",`);
    await page.keyboard.press("Enter");
    await heading(page, /127\.0\.0\.1/).waitFor();
    await page.getByText("Will be disabled in 3 days").waitFor();
    await tabTo(page, button(page, "Retry now"));
    await page.keyboard.press("Enter");
    await button(page, "Replay 1 delivery").waitFor();
    await page.keyboard.press("Escape");
    await button(page, "Retry now").and(page.locator(":focus")).waitFor();

    receiver.answer(200);
    await page.keyboard.press("Enter");
    await tabTo(page, button(page, "Replay 1 delivery"));
    await page.keyboard.press("Enter");
    await page.getByText("1 delivery queued.").waitFor();
    await relay.waitForDelivery({ id: delivery.id, status: "succeeded", attempts: 2 });
    await tabTo(page, button(page, "Close"));
    await page.keyboard.press("Enter");
    await expectCount(page.getByRole("dialog"), 0);
  });

  test("a routine key rotation interrupts nothing, and Stop now names what it disables", async () => {
    const { relay, addEndpoint, addKey, connect, linkFor } = await startService(database);
    const key = await addKey("Backend");
    const other = await addEndpoint(200);
    const urls = [`${other.url}/a`, `${other.url}/b`];
    for (const url of urls) await connect(key.secret).endpoints.create({ url, event_types: ["*"] });
    const statusWith = async (secret: string) =>
      (await relay.request("GET", "/public/v1/webhook_endpoints", { key: secret })).status;
    const { page } = await openTab();
    const dialog = page.getByRole("dialog");
    await page.goto(await linkFor());
    await visit(page, "API keys");

    await button(page, "Rotate").click();
    await button(dialog, "Rotate key").click();
    const second = await dialog.getByText(/^rly_/).innerText();
    await button(dialog, "Done").click();
    expect(second).not.toBe(key.secret);
    expect(await Promise.all([key.secret, second].map(statusWith))).toEqual([200, 200]);

    await button(page, "Rotate").click();
    await dialog.getByRole("radio", { name: "Stop now" }).check();
    await dialog.getByText("2 endpoints will be disabled").waitFor();
    const named = dialog.getByRole("list", { name: "Affected endpoints" }).getByRole("listitem");
    expect((await named.allInnerTexts()).sort()).toEqual(urls);
    await button(dialog, "Stop now and rotate").click();
    const third = await dialog.getByText(/^rly_/).innerText();
    await button(dialog, "Done").click();
    expect(await Promise.all([key.secret, second, third].map(statusWith))).toEqual([401, 401, 200]);

    await visit(page, "Endpoints");
    await expectCount(rows(page, "Endpoints").filter({ hasText: "key that subscribed it was stopped" }), 2);
    expect(await relay.endpoint(other.id)).toMatchObject({ status: "enabled" });
  });
});
