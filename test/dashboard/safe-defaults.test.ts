import { expect, test } from "vitest";
import { shareBrowser } from "../support/browser.ts";
import { ACCOUNT } from "../support/relay.ts";
import { audit } from "./audit.ts";
import { button, heading, link, onEachDatabase, startService, visit } from "./harness.ts";

const openTab = shareBrowser();

onEachDatabase((database) => {
  test("says why a member sees only the origin of another module's endpoint", async () => {
    const { admin, linkFor, addEndpoint } = await startService(database);
    await admin.members.put(ACCOUNT, "ana", {
      email: "ana@example.com",
      role: "member",
      modules: ["invoice"],
    });
    const { id, url } = await addEndpoint(200, { event_types: ["payroll.*"], filter: { concealed: 1 } });
    await admin.endpoints.update(id, { url: `${url}/concealed?token=concealed` });
    const { page } = await openTab();
    await page.goto(await linkFor({ member: "ana" }));
    await visit(page, "Endpoints");
    await link(page, new URL(url).host).click();
    await page
      .getByText("The rest of its URL, its responses and any filter or template are hidden")
      .waitFor();
    expect(await page.content()).not.toContain("concealed");
  });

  test("says when a rotated secret starts to sign, where there is room for one signature", async () => {
    const { admin, linkFor, addEndpoint } = await startService(database);
    const format = { signed: "{body}", encoding: "hex", headers: { "X-Signature": "{signature}" } } as const;
    await admin.profiles.put("legacy", { format });
    const { url } = await addEndpoint(200, { profile: "legacy" });
    const { page } = await openTab();
    await page.goto(await linkFor());
    await visit(page, "Endpoints");
    await link(page, new URL(url).host).click();
    await button(page, "Rotate secret").click();
    await button(page.getByRole("dialog"), "Rotate secret").click();
    await page.getByText("the old secret makes it until").waitFor();
    await audit(page, "Rotated secret");
  });

  test("keeps an account whose id has characters that mean something in a URL", async () => {
    const { relay, admin } = await startService(database);
    const account = "ana+test|1=@example.com";
    await admin.events.publish({ account, type: "v2.account[identity].updated", data: 1 });
    await admin.events.publish({ account: ACCOUNT, type: "invoice.paid", data: 1 });
    const { page } = await openTab();
    await page.goto((await admin.dashboard.createLink({ operator: true })).url);
    await heading(page, "Overview").waitFor();
    await page.goto(`${relay.url}/#/?account=${encodeURIComponent(account)}`);
    await visit(page, "Events");
    await page.reload();
    await page.getByRole("cell", { name: "v2.account[identity].updated" }).waitFor();
    expect(await page.getByRole("cell", { name: "invoice.paid" }).count()).toBe(0);
  });
});
