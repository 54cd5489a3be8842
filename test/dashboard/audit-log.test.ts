import { expect, test } from "vitest";
import { shareBrowser } from "../support/browser.ts";
import { ACCOUNT } from "../support/relay.ts";
import { button, expectCount, heading, link, onEachDatabase, rows, startService, visit } from "./harness.ts";

const openTab = shareBrowser();

onEachDatabase((database) => {
  test("support finds who changed a URL, from what to what, and all else that they did", async () => {
    const { admin, addEndpoint, open } = await startService(database);
    await admin.members.put(ACCOUNT, "ana", { email: "ana@example.com", role: "owner" });
    const { id, url } = await addEndpoint(200);
    await addEndpoint(200);
    const { page } = await openTab();
    await open(page, `endpoints/${id}`, { account: ACCOUNT, member: "ana" });
    await button(page, "Edit").click();
    await page.getByRole("dialog").getByLabel("URL", { exact: true }).fill(new URL("/moved", url).href);
    await page.keyboard.press("Enter");
    await heading(page, /moved$/).waitFor();
    const moved = (await admin.endpoints.get(id)).url;

    await open(page, `endpoints/${id}`, { operator: true, staff: "Sam", role: "support" });
    await expectCount(rows(page, "History"), 2);
    const edit = await rows(page, "History").first().innerText();
    for (const words of ["Endpoint edited", `${url} → ${moved}`, "ana", "Member"])
      expect(edit).toContain(words);

    await link(page, "Open in the audit log").click();
    await expectCount(rows(page, "Audit log"), 2);
    await link(page, "ana").click();
    await rows(page, "Audit log").getByText("Signed in").waitFor();
    await expectCount(rows(page, "Audit log"), 2);
    await button(page, "Clear filters").click();
    await page.getByLabel("Action").selectOption("Endpoint created");
    await expectCount(rows(page, "Audit log").filter({ hasText: "Admin key" }), 2);
    await page.getByLabel("Target id").fill(id);
    await page.keyboard.press("Enter");
    await expectCount(rows(page, "Audit log"), 1);
    await page.getByLabel("Actor name or id").fill("Sam");
    await page.keyboard.press("Enter");
    await page.getByText("No entries match").waitFor();
    await page.getByLabel("Actor name or id").fill("");
    await page.keyboard.press("Enter");
    await link(page, /moved$/).click();
    await heading(page, /moved$/).waitFor();
  });

  test("what people wrote stays text, a long value is shown whole on request, and older entries load", async () => {
    const { admin, addEndpoint, open } = await startService(database);
    const { id } = await addEndpoint(200);
    const markup = "<img src=x onerror=alert(1)>";
    for (const description of ["One", "Two", `${markup} ${"long ".repeat(100)}end`])
      await admin.endpoints.update(id, { description });
    const { page } = await openTab();
    await open(page, `endpoints/${id}`);
    await expectCount(rows(page, "History"), 3);
    const newest = rows(page, "History").first();
    expect(await newest.innerText()).toContain(`Two → ${markup}`);
    expect(await newest.innerText()).not.toContain("long end");
    await button(newest, "Show all").click();
    await newest.getByText("long end").waitFor();
    await button(page, "Load more").click();
    await rows(page, "History").getByText("Endpoint created").waitFor();
  });

  test("a page that comes back empty is not taken for the end of the log", async () => {
    const { admin, addEndpoint, open } = await startService(database);
    await addEndpoint(200);
    await admin.service.put({ paused: true });
    const next_cursor = (await admin.auditLog.list()).data[0]?.id;
    const { page } = await openTab();
    const empty = { data: [], has_more: true, next_cursor };
    await page.route(/audit_log/, (route) => route.fulfill({ json: empty }));
    await open(page, "audit");
    await page.getByText("Older ones have not been searched yet").waitFor();
    await page.unroute(/audit_log/);
    await button(page, "Load more").click();
    await expectCount(rows(page, "Audit log").filter({ hasText: "Endpoint created" }), 1);
  });

  test("a secret is on record as revealed once for each time that someone asks for it", async () => {
    const { admin, addEndpoint, open } = await startService(database);
    const { id, secret } = await addEndpoint(200);
    const { page } = await openTab();
    await open(page, `endpoints/${id}`);
    await button(page, "Reveal secret").click();
    await page.getByText(secret).waitFor();
    await admin.endpoints.rotateSecret(id);
    await page.getByText("has been rotated since").waitFor();
    await visit(page, "Audit log");
    await expectCount(rows(page, "Audit log").filter({ hasText: "Endpoint secret revealed" }), 1);
    expect((await admin.auditLog.list({ action: "endpoint.secret_revealed" })).data).toHaveLength(1);
  });
});
