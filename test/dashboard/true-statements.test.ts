import { expect, test } from "vitest";
import { RawJson } from "../../src/client/index.ts";
import { DAY, HOUR, MINUTE } from "../../src/rules/duration.ts";
import { times } from "../api/helpers.ts";
import { shareBrowser } from "../support/browser.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT } from "../support/relay.ts";
import { button, expectCount, link, onEachDatabase, rows, startService, visit } from "./harness.ts";

const openTab = shareBrowser();

onEachDatabase((database) => {
  test.each([
    ["the whole account", {}, null],
    ["a member", { member: "ana" }, { type: "member", id: "ana" }],
  ])("an endpoint whose key was revoked gets nothing, until %s repairs it", async (_, who, subscriber) => {
    const { relay, admin, addKey, connect, deliver, open } = await startService(database);
    const [key, receiver] = [await addKey("Backend"), await startReceiver()];
    const { id } = await connect(key.secret).endpoints.create({ url: receiver.url, event_types: ["*"] });
    await deliver();
    await admin.apiKeys.revoke(key.id);
    const withheld = await relay.waitForDelivery({ event_id: (await relay.publish()).id, status: "failed" });
    const { page } = await openTab();
    await open(page, "", { account: ACCOUNT, ...who });

    const why = page.getByText("No events are sent, because the API key that subscribed it was revoked.");
    for (const path of ["", "endpoints", `endpoints/${id}`]) {
      await page.goto(`${relay.url}/#/${path}`);
      await why.waitFor();
      await page.getByText("Gets nothing").waitFor();
      if (path) expect(await page.getByRole("main").innerText()).not.toMatch(/Healthy|100%/);
    }
    await button(page, "Repair").click();
    await button(page, "Repair endpoint").click();
    await button(page, "Replay 1 delivery").click();
    expect((await receiver.received(2))[1]?.headers["webhook-id"]).toBe(withheld.event_id);
    expect(await relay.endpoint(id)).toMatchObject({ subscriber, withheld: null });
    await expectCount(why, 0);
  });

  test("an endpoint is not called healthy by someone who sees only some of it, or once it is deleted", async () => {
    const { admin, addEndpoint, deliver, open } = await startService(database);
    await admin.members.put(ACCOUNT, "bo", { email: "bo@example.com", role: "member", modules: ["invoice"] });
    const { id } = await addEndpoint(200);
    await deliver();
    const { page } = await openTab();
    await open(page, "endpoints", { account: ACCOUNT, member: "bo" });
    expect(await rows(page, "Endpoints").filter({ hasText: "Enabled" }).innerText()).not.toContain("100%");

    await open(page, `endpoints/${id}`);
    await page.getByText("Healthy").waitFor();
    await admin.endpoints.delete(id);
    await page.getByText("Not found").waitFor();
    expect(await page.getByRole("main").innerText()).not.toMatch(/Healthy|Send test/);
  });

  test("an event without deliveries is given no made-up reason", async () => {
    const { relay, addEndpoint, open } = await startService(database);
    await addEndpoint(200, { filter: { amount: 1 } });
    const { page } = await openTab();
    await open(page, `events/${(await relay.publish()).id}`);
    const card = page.getByRole("region", { name: "Deliveries" });
    await card.getByText("No deliveries on record").waitFor();
    expect(await card.innerText()).not.toMatch(/subscribed|no endpoint/i);
  });

  test("a chart counts its whole range, by the viewer's days, and can be read by touch", async () => {
    const { relay, addEndpoint, open } = await startService(database);
    const { id } = await addEndpoint(200);
    const timeZone = "Pacific/Marquesas";
    const { format: dayOf } = new Intl.DateTimeFormat("en-US", { timeZone, month: "short", day: "numeric" });
    const now = Date.now();
    // The zone is 9:30 behind UTC, so these two are a minute either side of a midnight there.
    const midnight = now - (now % DAY) - 3 * DAY + 9.5 * HOUR;
    const attempts = [
      now - DAY + 5 * MINUTE,
      now - 30 * DAY + 5 * MINUTE,
      midnight - MINUTE,
      ...times(2, () => midnight + MINUTE),
    ];
    const tallies = attempts.map((time) => [ACCOUNT, id, "invoice", time, true, 1]);
    await relay.query(`insert into tallies values ('pos_1', '${JSON.stringify(tallies)}')`);
    const { page } = await openTab({ timezoneId: timeZone, locale: "en-US", hasTouch: true });
    await open(page);
    const total = page.locator(".figure").first();
    await expect.poll(() => total.innerText()).toBe("1");
    await button(page, "30d").click();
    await expect.poll(() => total.innerText()).toBe("5");

    const chart = page.getByRole("slider", { name: "Attempts over time" });
    const { width = 0 } = (await chart.boundingBox()) ?? {};
    const readings = [];
    for (let step = 25; step < 30; step++) {
      await chart.tap({ position: { x: (width * (step + 0.5)) / 31, y: 50 } });
      readings.push((await chart.locator(".readout").innerText()).replace(/\s+/g, " "));
    }
    expect(readings).toContain(`${dayOf(midnight - MINUTE)} Succeeded 1 Failed 0`);
    expect(readings).toContain(`${dayOf(midnight)} Succeeded 2 Failed 0`);
  });

  test("a time filter takes in the minute that it ends with, in the list and in a replay", async () => {
    const { addEndpoint, deliver, open } = await startService(database);
    await addEndpoint(500);
    const minute = String((await deliver()).updated_at).slice(0, 16);
    const { page } = await openTab({ timezoneId: "UTC" });
    await open(page, "failed");
    await page.getByLabel("Time").selectOption("Between…");
    await page.getByLabel("From").fill(minute);
    await page.getByLabel("To", { exact: true }).fill("2020-01-01T00:00");
    await page.getByText("No deliveries match").waitFor();
    await page.getByLabel("To", { exact: true }).fill(minute);
    await expectCount(rows(page, "Deliveries"), 1);
    await button(page, "Replay all").click();
    await button(page, "Replay 1 delivery").waitFor();
  });

  test("a replay shows what is queued, then what was delivered or failed again, and is listed", async () => {
    const { addEndpoint, deliver, open } = await startService(database);
    const { receiver } = await addEndpoint(500);
    for (let n = 0; n < 3; n++) await deliver();
    const { page } = await openTab();
    await open(page, "failed?type=invoice.*");
    receiver.answer(500, "hang");
    await button(page, "Replay all").click();
    await button(page, "Replay 3 deliveries").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByText("0 delivered, 1 failed again, 2 still pending.").waitFor();
    await dialog.getByText("Being sent").waitFor();
    await receiver.received(6);
    receiver.release(200);
    await dialog.getByText("2 delivered, 1 failed again.").waitFor();

    await button(dialog, "Close").click();
    await visit(page, "Replays");
    await expect
      .poll(() => rows(page, "Replays").allInnerTexts())
      .toEqual([expect.stringMatching(/Some failed.*All failed of invoice\.\*, up to .*3\s+2\s+1/s)]);
    await link(page, "All endpoints").click();
    await page.getByRole("definition").getByText("invoice.*").waitFor();
  });

  test("the rotate dialog describes the endpoint's format, and a secret rotated elsewhere leaves the screen", async () => {
    const { relay, admin, addEndpoint, open } = await startService(database);
    const format = { signed: "{body}", encoding: "hex", headers: { "X-Signature": "{signature}" } } as const;
    await admin.profiles.put("legacy", { format });
    const [legacy, standard] = [await addEndpoint(200, { profile: "legacy" }), await addEndpoint(200)];
    const { page } = await openTab();
    await open(page);
    for (const [{ id }, words] of [
      [legacy, "Requests carry one signature"],
      [standard, "signed with both the old secret and the new"],
    ] as const) {
      await page.goto(`${relay.url}/#/endpoints/${id}`);
      await page.getByText(id).waitFor();
      await button(page, "Rotate secret").click();
      await page.getByRole("dialog").getByText(words).waitFor();
      await button(page, "Cancel").click();
    }

    await button(page, "Reveal secret").click();
    await page.getByText(standard.secret).waitFor();
    const checked = page.waitForResponse(/endpoint\.secret_rotated/);
    await admin.endpoints.update(standard.id, { description: "Only an edit" });
    await checked;
    expect(await page.getByText(standard.secret).count()).toBe(1);
    await admin.endpoints.rotateSecret(standard.id);
    await page.getByText("has been rotated since").waitFor();
    expect(await page.content()).not.toContain("whsec_");
  });

  test("what is cut short says so: a response body, and the events that a filter is tried on", async () => {
    const { relay, admin, addEndpoint, deliver, open } = await startService(database);
    const { id, receiver } = await addEndpoint(
      { status: 200, body: "x".repeat(2048) },
      { event_types: ["invoice.*"] },
    );
    const whole = await deliver();
    receiver.answer({ status: 200, body: "x".repeat(2049) });
    const cut = await deliver();
    await admin.events.publishBatch(times(120, () => ({ account: ACCOUNT, type: "order.placed", data: 1 })));
    const { page } = await openTab();
    await open(page);
    for (const [delivery, marks] of [
      [whole, 0],
      [cut, 1],
    ] as const) {
      await page.goto(`${relay.url}/#/deliveries/${delivery.id}`);
      await page.getByText(delivery.id).waitFor();
      await page.getByRole("figure", { name: "Response body" }).waitFor();
      expect(await page.getByText("only the first 2 KB").count()).toBe(marks);
    }

    await page.goto(`${relay.url}/#/endpoints/${id}`);
    await button(page, "Edit").click();
    await page.getByRole("dialog").getByText("Filter", { exact: true }).click();
    await page.getByLabel("Conditions on the data").fill('{"amount":4200}');
    await page.getByText("Matches 2 of 2 recent events. Only the newest 100 events of these types").waitFor();
  });

  test("the catalog keeps big numbers and line breaks", async () => {
    const { admin, open } = await startService(database);
    const description = "Paid in full.\n\nSent once.";
    const [example, schema] = ['{"id":9007199254740993}', '{"maximum":9223372036854775807}'];
    await admin.eventTypes.put("invoice.paid", {
      description,
      example: new RawJson(example),
      schema: new RawJson(schema),
    });
    const { page } = await openTab();
    await open(page, "catalog");
    expect(await page.getByText("Paid in full.").innerText()).toBe(description);
    expect(await page.getByRole("figure", { name: "Example" }).innerText()).toContain("9007199254740993");
    expect(await page.getByRole("figure", { name: "Schema" }).innerText()).toContain("9223372036854775807");
  });
});
