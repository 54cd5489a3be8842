import { expect, test } from "vitest";
import { shareBrowser } from "../support/browser.ts";
import { ACCOUNT } from "../support/relay.ts";
import { button, expectCount, expectFocus, onEachDatabase, rows, startService, visit } from "./harness.ts";

const openTab = shareBrowser();

onEachDatabase((database) => {
  test("the second of two saves changes only what was edited in it", async () => {
    const { relay, admin, addEndpoint, open } = await startService(database);
    for (const type of ["a.one", "a.two", "a.three", "a.four"]) await admin.eventTypes.put(type, {});
    const { id } = await addEndpoint(200, {
      event_types: ["a.one", "a.two"],
      description: " Padded ",
      headers: { A: "1" },
    });
    const { page } = await openTab();
    await open(page, `endpoints/${id}`);
    await button(page, "Edit").click();
    const first = { description: "Billing", rate_limit: 5, ordered: true };
    await admin.endpoints.update(id, {
      ...first,
      event_types: ["a.two", "a.three"],
      headers: { A: "1", B: "2" },
    });

    await page.getByRole("checkbox", { name: "a.two" }).uncheck();
    await page.getByRole("checkbox", { name: "a.four" }).check();
    await button(page, "Replace headers").click();
    await page.getByLabel("Header 1 value").fill("new");
    await button(page, "Save changes").click();
    await page.getByText("The header B has been added since you opened this").waitFor();
    await button(page, "Keep the saved ones").click();
    await button(page, "Save changes").click();
    await page.getByText("Endpoint saved.").waitFor();
    expect(await relay.endpoint(id)).toMatchObject({
      ...first,
      event_types: ["a.three", "a.four"],
      header_names: ["A", "B"],
    });
  });

  test("a search is never saved as a type, and a chosen type is never dropped", async () => {
    const { relay, admin, addEndpoint, open } = await startService(database);
    for (const type of ["invoice.paid", "invoice.sent"]) await admin.eventTypes.put(type, {});
    const { id, url } = await addEndpoint(200, { event_types: ["invoice.paid"] });
    const { page } = await openTab();
    await open(page, `endpoints/${id}`);
    const box = page.getByLabel("Search or type an event type");
    const save = () => button(page, "Save changes").click();

    await button(page, "Edit").click();
    await page.getByRole("checkbox", { name: "invoice.*" }).check();
    await page.getByRole("checkbox", { name: "invoice.*" }).uncheck();
    for (const search of ["invoice.se", "refund", "payment failed"]) {
      await box.fill(search);
      await box.press("Enter");
    }
    await save();
    await page.getByText("Endpoint saved.").waitFor();
    expect(await relay.endpoint(id)).toMatchObject({ event_types: ["invoice.paid"] });

    await button(page, "Edit").click();
    await box.fill("order.placed");
    await save();
    await page.getByText("order.placed is typed under Event types, but not added.").waitFor();
    await box.press("Enter");
    await box.fill("ping");
    await button(page, "Add ping").click();
    await save();
    await expect
      .poll(() => relay.endpoint(id))
      .toMatchObject({ event_types: ["invoice.paid", "order.placed", "ping"] });

    await visit(page, "Endpoints");
    await button(page, "Add endpoint").click();
    await page.getByRole("textbox", { name: "URL" }).fill(url);
    await box.fill("invoice.payed");
    await button(page.getByRole("dialog"), "Add endpoint").click();
    await page.getByText("invoice.payed is typed under Event types, but not added.").waitFor();
  });

  test("an invalid field in a folded section is unfolded and named", async () => {
    const { addEndpoint, open } = await startService(database);
    const { page } = await openTab();
    await open(page, `endpoints/${(await addEndpoint(200)).id}`);
    await button(page, "Edit").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByText("Advanced").click();
    await dialog.getByLabel("Rate limit").fill("0");
    await dialog.getByText("Advanced").click();
    await button(dialog, "Save changes").click();
    await dialog
      .getByRole("alert")
      .filter({ hasText: /^Rate limit: .*1/ })
      .waitFor();
    await expectFocus(dialog.getByLabel("Rate limit"));
  });

  test("the log is filtered by a prefix of types, and a long type wraps at any width", async () => {
    const { relay, addEndpoint, deliver, open } = await startService(database);
    await addEndpoint(200);
    const long = `pay.${"x".repeat(190)}`;
    for (const type of ["pay.in", long, "payroll.run"]) await deliver({ type });
    const { page } = await openTab();
    await open(page);
    for (const [path, table, width] of [
      ["events", "Events", 1280],
      ["deliveries", "Deliveries", 1280],
      ["events", "Events", 360],
      ["deliveries", "Deliveries", 360],
    ] as const) {
      await page.setViewportSize({ width, height: 800 });
      await page.goto(`${relay.url}/#/${path}`);
      await expectCount(rows(page, table), 3);
      const box = page.getByRole("combobox", { name: "Event type" });
      await box.fill("pay*");
      await box.press("Enter");
      await page.getByRole("alert").getByText("or a prefix such as").waitFor();
      await box.fill("pay.*");
      await box.press("Enter");
      await expectCount(rows(page, table), 2);
      const card = page.locator(".card", { hasText: long });
      expect(await card.evaluate((it) => it.scrollWidth - it.clientWidth), `pixels over, at ${width}`).toBe(
        0,
      );
    }
  });

  test("a key's member is chosen from a list, and a module that nothing is known of is questioned", async () => {
    const { admin, account, open } = await startService(database);
    await admin.eventTypes.put("invoice.paid", {});
    for (const id of ["ana", "bo"])
      await admin.members.put(ACCOUNT, id, { email: `${id}@example.com`, role: "member" });
    const { page } = await openTab();
    await open(page, "keys");
    await button(page, "Create key").click();
    const dialog = page.getByRole("dialog");
    await dialog.getByLabel("Member", { exact: true }).selectOption("bo@example.com (bo)");
    await dialog.getByRole("checkbox", { name: "invoice" }).check();
    await dialog.getByLabel("Other modules").fill("invoise");
    await button(dialog, "Create key").click();
    await dialog.getByText("No event type in the catalog belongs to invoise.").waitFor();
    expect((await account.apiKeys.list()).data).toEqual([]);
    await dialog.getByLabel("Other modules").fill("");
    await button(dialog, "Create key").click();
    await dialog.getByText(/^rly_/).waitFor();
    expect((await account.apiKeys.list()).data).toMatchObject([
      { member: "bo", scopes: ["webhooks:read", "invoice:read"] },
    ]);
  });

  test("with no members, a customer is told whom to ask, and the operator adds one on the spot", async () => {
    const { account, open } = await startService(database);
    const { page } = await openTab();
    const dialog = page.getByRole("dialog");
    await open(page, "keys");
    await button(page, "Create key").click();
    await dialog.getByText("Ask the provider of this service to add you as a member.").waitFor();
    await button(dialog, "Close").click();

    await open(page, `keys?account=${ACCOUNT}`, { operator: true });
    await button(page, "Create key").click();
    await dialog.getByLabel("Member id").fill("ana");
    await dialog.getByLabel("Email").fill("ana@example.com");
    await button(dialog, "Add member").click();
    await dialog.getByLabel("All that its member reads").check();
    await button(dialog, "Create key").click();
    await dialog.getByText(/^rly_/).waitFor();
    expect((await account.apiKeys.list()).data).toMatchObject([
      { member: "ana", scopes: ["webhooks:read", "*:read"] },
    ]);
  });
});
