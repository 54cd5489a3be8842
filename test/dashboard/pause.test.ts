import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { shareBrowser } from "../support/browser.ts";
import { ACCOUNT } from "../support/relay.ts";
import {
  button,
  confirm,
  expectCount,
  link,
  onEachDatabase,
  refresh,
  rows,
  startService,
  visit,
} from "./harness.ts";

const openTab = shareBrowser();

const banner = (page: Page) => page.getByRole("alert", { name: "Pauses" });

onEachDatabase((database) => {
  test("a customer pauses an ordered endpoint, loses nothing, and gets it all in order on resuming", async () => {
    const { relay, addEndpoint, open } = await startService(database);
    const { id, receiver } = await addEndpoint(200, { ordered: true });
    const { page } = await openTab();
    await open(page, `endpoints/${id}`);
    await button(page, "Disable").click();
    await page.getByRole("dialog").getByText("To stop sending and lose nothing, use Pause").waitFor();
    await page.keyboard.press("Escape");
    await button(page, "Pause").click();
    await confirm(page, "Pause endpoint");
    await page.getByText("This endpoint is paused").waitFor();

    await button(page, "Send test").click();
    await page.getByText("Succeeded: 200 OK").waitFor();
    await page.getByText("It goes out despite the pause.").waitFor();
    await button(page, "Close").click();
    const events = [await relay.publish(), await relay.publish(), await relay.publish()];

    await visit(page, "Overview");
    await page.getByRole("region", { name: "Paused" }).getByText("by someone in the account").waitFor();
    await page.getByText("Nothing is overdue, unless paused").waitFor();
    await visit(page, "Deliveries");
    await expectCount(rows(page, "Deliveries").filter({ hasText: "Paused" }), 3);
    await rows(page, "Deliveries").first().getByRole("link").click();
    await page.getByText("Next attempt after the pause").waitFor();
    expect(receiver.requests).toHaveLength(1);

    await button(page, "Resume endpoint").click();
    await confirm(page, "Resume endpoint");
    const sent = (await receiver.received(4)).slice(1).map(({ headers }) => headers["webhook-id"]);
    expect(sent).toEqual(events.map((event) => event.id));
    await page.getByText("Succeeded").waitFor();
  });

  test("the operator pauses the service, and a customer who is already looking is told on every screen", async () => {
    const { relay, addEndpoint, open } = await startService(database);
    const { receiver } = await addEndpoint(200);
    const [{ page: operator }, { page: customer }] = [await openTab(), await openTab()];
    await customer.clock.install();
    await open(customer);
    await open(operator, "", { operator: true });
    await button(operator, "Pause service").click();
    await confirm(operator, "Pause service");
    await banner(operator).getByText("The whole service is paused").waitFor();
    await operator.getByText("Sending is paused").waitFor();
    const event = await relay.publish();

    await refresh(customer);
    for (const screen of ["Endpoints", "Deliveries", "API keys"]) {
      await visit(customer, screen);
      await banner(customer).getByText("The whole service is paused").waitFor();
    }
    expect(await banner(customer).getByRole("button").count()).toBe(0);
    expect(receiver.requests).toEqual([]);

    await button(banner(operator), "Resume service").click();
    await confirm(operator, "Resume service");
    expect((await receiver.received(1))[0].headers["webhook-id"]).toBe(event.id);
    await refresh(customer);
    await expectCount(banner(customer), 0);
  });

  test("the operator finds forgotten pauses, and a customer cannot lift them", async () => {
    const { admin, addEndpoint, open } = await startService(database);
    const { id } = await addEndpoint(200);
    await addEndpoint(200);
    await admin.endpoints.update(id, { paused: true });
    const { page } = await openTab();
    await open(page, `endpoints/${id}`);
    await page.getByText("Only the operator can resume it").waitFor();
    expect(await button(page, /^(Pause|Resume)/).count()).toBe(0);
    await visit(page, "Endpoints");
    await page.getByLabel("Status").selectOption("Paused individually");
    await expectCount(rows(page, "Endpoints"), 1);

    await open(page, `?account=${ACCOUNT}`, { operator: true });
    await button(page, "Pause account").click();
    await confirm(page, "Pause account");
    await banner(page).getByText("This account is paused").waitFor();
    await open(page, `endpoints/${id}`, { operator: true });
    await page.getByText("This account is paused").waitFor();
    await visit(page, "Overview");
    const paused = page.getByRole("region", { name: "Paused" });
    await expectCount(paused.getByRole("listitem"), 2);
    await link(paused, "Acme").click();
    await button(banner(page), "Resume account").click();
    await confirm(page, "Resume account");
    await expectCount(banner(page), 0);
    expect(await admin.endpoints.get(id)).toMatchObject({ pauses: [{ scope: "endpoint" }] });
  });

  test("the operator takes over a customer's pause, and cannot pause an account that does not exist", async () => {
    const { admin, addEndpoint, open } = await startService(database);
    const { id } = await addEndpoint(200);
    const { page } = await openTab();
    await open(page, `endpoints/${id}`);
    await button(page, "Pause").click();
    await confirm(page, "Pause endpoint");
    await open(page, `endpoints/${id}`, { operator: true });
    await button(page, "Pause as operator").click();
    await confirm(page, "Pause endpoint");
    expect(await admin.endpoints.get(id)).toMatchObject({ pauses: [{ paused_by: "operator" }] });

    await open(page, "?account=acne", { operator: true });
    await page.getByText("There is no account").waitFor();
    expect(await button(page, "Pause account").count()).toBe(0);
  });

  test("during a pause nothing is said to be healthy, due, retrying or being sent", async () => {
    const { relay, admin, addEndpoint, deliver, open } = await startService(database);
    await admin.profiles.put("hourly", { schedule: ["1h"] });
    const failing = await addEndpoint(500, { profile: "hourly", event_types: ["order.*"] });
    const healthy = await addEndpoint(200, { event_types: ["invoice.*"] });
    await deliver({ type: "order.placed" });
    await deliver({ type: "invoice.paid" });
    await admin.accounts.put(ACCOUNT, { paused: true });
    const { page } = await openTab();
    await open(page, `endpoints/${failing.id}`);
    await page.getByText("Next attempt after the pause").waitFor();
    await page.getByText("Began failing").waitFor();
    expect(await page.getByRole("main").innerText()).not.toMatch(/Retry now|Retrying|Will be disabled/);
    await visit(page, "Endpoints");
    await expectCount(rows(page, "Endpoints").filter({ hasText: "Paused" }), 2);

    await page.goto(`${relay.url}/#/deliveries?status=succeeded`);
    await button(page, "Replay all").click();
    await page.getByText("What a replay queues waits until it is resumed").waitFor();
    await button(page, "Replay 1 delivery").click();
    await page.getByRole("dialog").getByText("Paused", { exact: true }).waitFor();
    await button(page, "Close").click();
    await visit(page, "Replays");
    await rows(page, "Replays").getByText("Paused").waitFor();
    await open(page, "replays", { operator: true });
    await rows(page, "Replays").getByText("Pending", { exact: true }).waitFor();
    expect(healthy.receiver.requests).toHaveLength(1);
  });
});
