import { expect, test } from "vitest";
import { shareBrowser } from "../support/browser.ts";
import { audit } from "./audit.ts";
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

onEachDatabase((database) => {
  test("cancelling the delivery that holds a line frees it, and only its own page sends it again", async () => {
    const { relay, admin, addEndpoint, deliver, open } = await startService(database);
    await admin.profiles.put("hourly", { schedule: ["1h"] });
    const { id, receiver } = await addEndpoint(500, { profile: "hourly", ordered: true });
    const wrong = await deliver({ type: "order.wrong" });
    const next = await relay.publish();
    receiver.answer(200);
    const { page } = await openTab();
    await open(page, `endpoints/${id}`);
    await button(page, "Cancel the first in line").click();
    await page.getByRole("dialog").getByText(wrong.id).waitFor();
    await confirm(page, "Cancel delivery");
    expect((await receiver.received(2))[1]?.headers["webhook-id"]).toBe(next.id);
    await rows(page, "Deliveries").filter({ hasText: "order.wrong" }).getByText("Cancelled").waitFor();

    await visit(page, "Failed");
    await page.getByText("Nothing to replay").waitFor();
    await page.goto(`${relay.url}/#/deliveries/${wrong.id}`);
    await link(page, "See who cancelled it").waitFor();
    expect(await page.getByRole("main").innerText()).not.toMatch(/Failed|Closed unsent/);
    await button(page, "Replay").click();
    await confirm(page, "Send it");
    expect((await receiver.received(3))[2]?.headers["webhook-id"]).toBe(wrong.event_id);
    await page.getByText("Succeeded").waitFor();
    await page.goBack();
    await link(page, "View the replay").waitFor();
  });

  test("a delivery that is cancelled on the wire is said to be, and then shows how that attempt ended", async () => {
    const { relay, addEndpoint, open } = await startService(database);
    const { receiver } = await addEndpoint("hang");
    const { page } = await openTab();
    await open(page);
    const { id } = await relay.waitForDelivery({ event_id: (await relay.publish()).id });
    await receiver.received(1);
    await page.goto(`${relay.url}/#/deliveries/${id}`);
    await button(page, "Cancel delivery").click();
    await button(page.getByRole("dialog"), "Cancel delivery").click();
    await page.getByText("It may still arrive").waitFor();
    receiver.release(200);
    await audit(page, "Cancelled on the wire");
    await button(page, "Close").click();
    await page.getByText("already on the wire, and the receiver accepted it").waitFor();
    await page.getByRole("region", { name: "Attempts" }).getByText("200 OK").waitFor();
    expect(await relay.deliveries()).toMatchObject([{ error: "cancelled", attempts: 1 }]);
  });

  test("the operator cancels an event and then erases it, and no screen shows its data any more", async () => {
    const { relay, addEndpoint, open } = await startService(database);
    const done = await addEndpoint({ status: 200, body: "Thank you, Wile" });
    const slow = await addEndpoint("hang");
    await addEndpoint(200, { paused: true });
    const [{ page }, { page: customer }] = [await openTab(), await openTab()];
    await customer.clock.install();
    await open(customer);
    await open(page, "", { operator: true });
    const event = await relay.publish({ data: { name: "Wile" } });
    const delivered = await relay.waitForDelivery({ endpoint_id: done.id, status: "succeeded" });
    await slow.receiver.received(1);

    await page.goto(`${relay.url}/#/events/${event.id}`);
    await button(page, "Cancel event").click();
    await button(page.getByRole("dialog"), "Cancel event").click();
    await page.getByText("2 deliveries cancelled.").waitFor();
    await page.getByText("1 delivery may already be on the wire").waitFor();
    slow.receiver.release(500);
    await audit(page, "Event cancelled");
    await button(page, "Close").click();
    await expectCount(rows(page, "Deliveries").filter({ hasText: "Cancelled" }), 2);

    await customer.goto(`${relay.url}/#/events/${event.id}`);
    await customer.getByText("The event was cancelled").waitFor();
    expect(await button(customer, /^(Cancel|Erase) event/).count()).toBe(0);
    await customer.goto(`${relay.url}/#/deliveries/${delivered.id}`);
    await customer.getByText("Thank you, Wile").waitFor();

    await button(page, "Erase event").click();
    await confirm(page, "Erase event");
    await page.getByRole("region", { name: "Payload" }).getByText("Erased on").waitFor();
    await link(page, "See who erased it").click();
    await expectCount(rows(page, "Audit log").filter({ hasText: /Event (erased|cancelled)/ }), 2);
    await visit(page, "Events");
    await rows(page, "Events").getByText("Erased").waitFor();

    await refresh(customer);
    await customer.getByText("Erased with the event.").waitFor();
    expect(await customer.content()).not.toContain("Wile");
    expect(await button(customer, "Replay").count()).toBe(0);
  });
});
