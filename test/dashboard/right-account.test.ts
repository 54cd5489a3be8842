import { expect, test } from "vitest";
import { times, UNUSED_URL } from "../api/helpers.ts";
import { shareBrowser } from "../support/browser.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY } from "../support/relay.ts";
import {
  button,
  embed,
  expectCount,
  heading,
  link,
  onEachDatabase,
  rows,
  startService,
  visit,
} from "./harness.ts";

const openTab = shareBrowser();

onEachDatabase((database) => {
  test("two frames keep their own accounts through a reload, and a frame with no link gets neither", async () => {
    const host = await startReceiver();
    const { relay, admin, linkFor } = await startService(database, { RELAY_FRAME_ANCESTORS: host.url });
    await admin.accounts.put("globex", { name: "Globex" });
    const links = {
      Acme: await linkFor(),
      Globex: (await admin.dashboard.createLink({ account: "globex" })).url,
    };
    embed(host, { ...links, Nobody: `${relay.url}/#/` });
    const { page } = await openTab({ viewport: { width: 1200, height: 2200 } });
    await page.goto(host.url);
    const frame = (title: string) => page.getByTitle(title).contentFrame();
    for (const name of Object.keys(links)) await visit(frame(name), "Events");

    for (const each of page.mainFrame().childFrames())
      await Promise.all([each.waitForNavigation(), each.evaluate("location.reload()")]);
    for (const name of Object.keys(links)) {
      await heading(frame(name), "Events").waitFor();
      expect(await frame(name).locator(".who strong").innerText()).toBe(name);
    }
    await frame("Nobody").getByText("Reload this page to sign in again.").waitFor();
  });

  test("Back and Forward return to the account that each page was opened for, until a sign-out ends both", async () => {
    const { relay, admin, open } = await startService(database);
    await admin.accounts.put("globex", { name: "Globex" });
    const { page } = await openTab();
    const expectAt = async (screen: string, account: string) => {
      await heading(page, screen).waitFor();
      await page.getByRole("complementary").getByText(account).waitFor();
    };
    await open(page);
    await visit(page, "Events");
    await open(page, "", { account: "globex" });
    await visit(page, "Failed");

    await page.goBack();
    await expectAt("Overview", "Globex");
    await page.goBack();
    await expectAt("Events", "Acme");
    await page.reload();
    await expectAt("Events", "Acme");
    await page.goForward();
    await expectAt("Overview", "Globex");

    await button(page, "Sign out").click();
    await heading(page, "Sign in").waitFor();
    await page.goBack();
    await page.reload();
    await heading(page, "Sign in").waitFor();
    expect(await relay.query("select hash from sign_ins")).toEqual([]);
  });

  test("Enter in the switcher opens the account that was named, among 300, or says why not", async () => {
    const { admin, open } = await startService(database);
    await admin.accounts.put("initech-eu", { name: "Initech Österreich" });
    await admin.events.publishBatch(times(300, (n) => ({ account: `acme-${n}`, type: "a", data: 1 })));
    const { page } = await openTab();
    await open(page, "", { operator: true });
    const dialog = page.getByRole("dialog");
    const enter = async (text: string) => {
      await page.keyboard.press("ControlOrMeta+A");
      await page.keyboard.insertText(text);
      await page.keyboard.press("Enter");
    };

    for (const [typed, id] of Object.entries({ "ACME ": ACCOUNT, öster: "initech-eu", "acme-1": "acme-1" })) {
      await button(page, /^Switch account/).click();
      await enter(typed);
      await page.waitForURL((url) => url.hash === `#/?account=${id}`);
      await button(page, /^Switch account/).click();
      await button(dialog, "Load more").waitFor();
      await page.keyboard.press("Escape");
    }
    await button(page, /^Switch account/).click();
    await enter("acme-");
    await dialog.getByText("Several accounts match").waitFor();
    await enter("hooli");
    await dialog.getByText("No account matches").waitFor();
    await button(dialog, "Start a new account with the id hooli").click();
    await page.getByText("There is no account hooli").waitFor();
  });

  test("an old key and an old endpoint are found, and every endpoint has its figures", async () => {
    const { relay, admin, addEndpoint, addKey, deliver, open } = await startService(database);
    const key = await addKey("The oldest");
    const gone = await addEndpoint(410, { description: "The oldest" });
    await deliver();
    const { url } = await startReceiver();
    await Promise.all(
      times(260, () => admin.forAccount(ACCOUNT).apiKeys.create({ member: "ana", scopes: ["a:read"] })),
    );
    await Promise.all(times(230, () => relay.createEndpoint({ url: UNUSED_URL, account: "idle" })));
    await Promise.all(times(30, () => relay.createEndpoint({ url, account: "busy" })));
    await relay.publish({ account: "busy" });
    const { page } = await openTab();
    await open(page, "", { operator: true });
    await link(page.getByRole("region", { name: "Needs attention" }), new URL(gone.url).host).waitFor();

    await visit(page, "Endpoints");
    await expectCount(rows(page, "Endpoints").filter({ hasText: "100%" }), 30);
    await page.getByRole("combobox", { name: "Status" }).selectOption("Disabled");
    await expectCount(rows(page, "Endpoints"), 1);
    await page.getByRole("combobox", { name: "Status" }).selectOption("Any status");
    await page.getByLabel("Filter endpoints").fill("OLDEST");
    await expect
      .poll(() => rows(page, "Endpoints").allInnerTexts())
      .toEqual([expect.stringContaining("The oldest")]);

    await visit(page, "Failed");
    await page.getByText("1 endpoint is disabled").waitFor();
    await button(page, /^Endpoint:/).click();
    await page.getByRole("dialog").getByRole("textbox").fill("oldest");
    await button(page.getByRole("dialog"), new RegExp(new URL(gone.url).host)).click();
    await page.waitForURL((at) => at.hash.includes(gone.id));

    await visit(page, "API keys");
    await page.getByLabel("Filter keys").fill(`rly_…${key.hint}`);
    await expect
      .poll(() => rows(page, "API keys").allInnerTexts())
      .toEqual([expect.stringContaining(key.id)]);
  });

  test("a customer's address in a new tab gives advice, and the operator can still sign in there", async () => {
    const { relay } = await startService(database);
    const { page } = await openTab();
    await page.goto(`${relay.url}/#/failed`);
    await page.getByText("Open this dashboard from your application").waitFor();
    expect(await page.locator("body").innerText()).not.toMatch(/admin key/i);

    await button(page, "I run this service").click();
    await page.keyboard.insertText(ADMIN_KEY);
    await page.keyboard.press("Enter");
    await heading(page, "Failed").waitFor();
  });
});
