import { expect, test } from "vitest";
import { RawJson } from "../../src/client/index.ts";
import { shareBrowser } from "../support/browser.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT } from "../support/relay.ts";
import { audit } from "./audit.ts";
import { button, expectCount, heading, link, onEachDatabase, startService, visit } from "./harness.ts";

const openTab = shareBrowser();

onEachDatabase((database) => {
  test("a filter is checked, previewed on the endpoint's own events, and saved with every digit", async () => {
    const { relay, admin, addEndpoint } = await startService(database);
    const { id } = await addEndpoint(200, { event_types: ["invoice.*", "order.paid"] });
    for (const [account, type, n] of [
      [ACCOUNT, "invoice.paid", "9007199254740992"],
      [ACCOUNT, "order.paid", "9007199254740993"],
      [ACCOUNT, "user.created", "9007199254740993"],
      ["other", "order.paid", "9007199254740993"],
    ] as const) {
      await admin.events.publish({ account, type, data: new RawJson(`{"n":${n}}`) });
    }
    await admin.endpoints.update(id, { filter: new RawJson('{"n":9007199254740992}') });
    const { page } = await openTab();
    await page.goto((await admin.dashboard.createLink({ operator: true })).url);
    await heading(page, "Overview").waitFor();
    await page.goto(`${relay.url}/#/endpoints/${id}`);
    await button(page, "Edit").click();

    const editor = page.getByLabel("Conditions on the data");
    await editor.fill('{"n":');
    await page.getByText("The filter is not JSON").waitFor();
    await editor.fill('{"n":{"over":1}}');
    await page.getByText('The filter has the unknown operator "over"').waitFor();
    await editor.fill('{"n":9007199254740993}');
    await page.getByText("Matches 1 of 2 recent events.").waitFor();
    expect(
      await page.getByRole("list", { name: "Recent events" }).getByRole("listitem").allInnerTexts(),
    ).toEqual([
      expect.stringMatching(/order\.paid.*Matches/s),
      expect.stringMatching(/invoice\.paid.*No match/s),
    ]);
    await audit(page, "Filter preview");
    await button(page, "Save changes").click();
    await page.getByRole("region", { name: "Details" }).getByText('{"n":9007199254740993}').waitFor();
  });

  test("options are set at creation, and headers are kept until the origin changes", async () => {
    const { admin, account, linkFor } = await startService(database);
    await admin.eventTypes.put("invoice.paid", { schema: { type: "object" }, enforce_schema: true });
    const [first, second] = [await startReceiver(), await startReceiver()];
    const { page } = await openTab();
    await page.goto(await linkFor());
    await visit(page, "Endpoints");
    await button(page, "Add endpoint").click();
    const form = page.getByRole("dialog");
    await form.getByLabel("URL").fill(first.url);
    await form.getByRole("checkbox", { name: /invoice\.paid/ }).check();
    await form.getByText("Headers", { exact: true }).click();
    await button(form, "Add header").click();
    await form.getByLabel("Header 1 name").fill("X-Token");
    await form.getByLabel("Header 1 value").fill("one");
    await form.getByText("Advanced").click();
    await form.getByLabel("Deliver in order").check();
    await form.getByLabel("Rate limit").fill("2.5");
    await form.getByLabel("Signing").selectOption("ed25519");
    await audit(page, "Options");
    await button(form, "Add endpoint").click();

    const shownKey = page.getByText(/^whpk_/);
    const key = await shownKey.innerText();
    const [created] = await account.endpoints.list().all();
    expect(created).toMatchObject({ ordered: true, rate_limit: 2.5, header_names: ["X-Token"] });
    const id = created?.id ?? "";
    expect(await account.endpoints.secret(id)).toEqual({ public_key: key });
    await audit(page, "Public key");
    await button(page, "Rotate key").click();
    await button(form, "Rotate key").click();
    await expect.poll(() => shownKey.innerText()).not.toBe(key);

    await button(page, "Edit").click();
    await form.getByLabel("URL").fill(`${first.url}/moved`);
    await button(form, "Save changes").click();
    await heading(page, /moved/).waitFor();
    await account.endpoints.test(id);
    expect(first.requests).toMatchObject([{ path: "/moved", headers: { "x-token": "one" } }]);

    await button(page, "Edit").click();
    await form.getByLabel("URL").fill(second.url);
    await button(form, "Save changes").click();
    await form.getByText("Enter a value for the header X-Token").waitFor();
    await audit(page, "Headers asked for again");
    await form.getByLabel("Header 1 value").fill("two");
    await button(form, "Save changes").click();
    await form.waitFor({ state: "detached" });
    await account.endpoints.test(id);
    expect(second.requests).toMatchObject([{ headers: { "x-token": "two" } }]);

    await button(page, "Edit").click();
    await button(form, "Replace headers").click();
    await button(form, "Remove header 1").click();
    await button(form, "Save changes").click();
    await expect.poll(() => account.endpoints.get(id)).toMatchObject({ header_names: [], ordered: true });

    await visit(page, "Event catalog");
    await page.getByText("Enforced", { exact: true }).waitFor();
    await audit(page, "Schema");
  });

  test("an ordered endpoint and its deliveries say which one holds the line", async () => {
    const { relay, admin, addEndpoint, deliver, linkFor } = await startService(database);
    await admin.profiles.put("patient", { schedule: ["1h"] });
    const { id } = await addEndpoint(503, { profile: "patient", ordered: true });
    const head = await deliver();
    const next = await relay.waitForDelivery({ event_id: (await relay.publish()).id });
    const { page } = await openTab();
    await page.goto(await linkFor());
    await heading(page, "Overview").waitFor();

    await page.goto(`${relay.url}/#/endpoints/${id}`);
    await page.getByText(`${head.id} holds the line, with 1 waiting behind it.`).waitFor();
    await audit(page, "Ordered endpoint");
    await page.goto(`${relay.url}/#/deliveries/${next.id}`);
    await page.getByText("Waiting in line").waitFor();
    await link(page, head.id).click();
    await page.getByText("This delivery holds the line").waitFor();
    await audit(page, "Head of the line");
  });

  test("missed events are sent only when asked for, on recovery or later", async () => {
    const { relay, account, addEndpoint, linkFor } = await startService(database);
    const [asked, later] = [await addEndpoint(200), await addEndpoint(200)];
    for (const { id } of [asked, later]) await account.endpoints.update(id, { status: "disabled" });
    const missed = [{ headers: { "webhook-id": (await relay.publish()).id } }];
    const { page } = await openTab();
    await page.goto(await linkFor());
    await heading(page, "Overview").waitFor();
    const dialog = page.getByRole("dialog");

    await page.goto(`${relay.url}/#/endpoints/${asked.id}`);
    await button(page, "Re-enable and recover").click();
    await dialog.getByLabel("Also send the events it missed").check();
    await audit(page, "Recover");
    await button(dialog, "Re-enable and recover").click();
    expect(await asked.receiver.received()).toMatchObject(missed);
    await button(dialog, "Close").click();

    await page.goto(`${relay.url}/#/endpoints/${later.id}`);
    await button(page, "Re-enable and recover").click();
    await button(dialog, "Re-enable and recover").click();
    await dialog.getByText("0 deliveries queued.").waitFor();
    await button(dialog, "Close").click();
    await button(page, "Send missed events").click();
    await expectCount(button(dialog, "Send 1 missed event"), 1);
    await audit(page, "Missed events");
    expect(later.receiver.requests).toEqual([]);
    await button(dialog, "Send 1 missed event").click();
    expect(await later.receiver.received()).toMatchObject(missed);
  });
});
