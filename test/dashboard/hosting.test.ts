import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shareBrowser } from "../support/browser.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT } from "../support/relay.ts";
import { temporaryFolder } from "../support/storage.ts";
import { button, embed, link, loaded, onEachDatabase, rows, startService, visit } from "./harness.ts";

const openTab = shareBrowser();

const MARKUP = `</pre><img src=x onerror=alert(1)><script>alert(2)</script>&amp;`;

onEachDatabase((database) => {
  test("it works in an iframe of a listed origin, and no other may frame it", async () => {
    const [listed, unlisted] = [await startReceiver(), await startReceiver()];
    const { addEndpoint, deliver, linkFor } = await startService(database, {
      RELAY_FRAME_ANCESTORS: listed.url,
    });
    const { receiver } = await addEndpoint(500);
    await deliver();
    const url = await linkFor();
    const { page, problems } = await openTab();
    const frame = page.getByTitle("Webhooks").contentFrame();

    embed(unlisted, { Webhooks: url });
    await page.goto(unlisted.url);
    await expect.poll(() => problems.splice(0).join()).toContain("frame-ancestors");
    expect(await frame.getByRole("navigation").count()).toBe(0);

    // The same link, which the refused page never got to use.
    embed(listed, { Webhooks: url });
    await page.goto(listed.url);
    await visit(frame, "Failed");
    receiver.answer(200);
    await button(frame, "Replay").click();
    await link(frame, "View delivery").click();
    await frame.getByText("Succeeded", { exact: true }).waitFor();
    expect(await page.context().cookies()).toEqual([]);
  });

  test("it has the operator's name, logo and accent, also when the server is out of reach", async () => {
    const logo = join(temporaryFolder(), "logo.svg");
    writeFileSync(
      logo,
      `<svg xmlns="http://www.w3.org/2000/svg" width="300" height="60"><rect width="300" height="60"/></svg>`,
    );
    const { relay, linkFor } = await startService(database, {
      RELAY_BRAND_NAME: "Acme <Hooks>",
      RELAY_BRAND_LOGO: logo,
      RELAY_BRAND_ACCENT: "#004d40",
    });
    const { page } = await openTab();
    await page.goto(await linkFor());

    const add = button(page, "Add endpoint");
    await add.waitFor();
    expect(await page.title()).toBe("Overview · Acme <Hooks>");
    await expect.poll(() => page.evaluate("document.images[0].naturalWidth")).toBe(300);
    const name = page.getByRole("complementary").getByText("Acme <Hooks>");
    expect(await name.evaluate((it) => it.scrollWidth - it.clientWidth), "pixels cut off").toBe(0);
    expect(await add.evaluate((it) => getComputedStyle(it).backgroundColor)).toBe("rgb(0, 77, 64)");

    await relay.stop();
    await visit(page, "Events");
    await page.getByRole("alert").filter({ hasText: "Could not reach the server" }).waitFor();
    expect(await page.locator("body").innerText()).not.toContain("Relay");
  });

  test("markup stays text, and a payload keeps its bytes", async () => {
    const { relay, admin, addEndpoint, linkFor } = await startService(database);
    await admin.accounts.put(ACCOUNT, { name: MARKUP });
    await admin.eventTypes.put("invoice.paid", { description: MARKUP, example: MARKUP });
    const { id, receiver } = await addEndpoint({ status: 500, body: MARKUP }, { description: MARKUP });
    const { url } = await admin.endpoints.update(id, { url: `${receiver.url}/?q=${MARKUP}` });
    const data = `{"z": 9007199254740993,\n\t"2":1.10, "z":1E3,"é":"\\u00e9  😀", "html":"${MARKUP}"}`;
    const body = `{"account":"${ACCOUNT}","type":"invoice.paid","data":${data}}`;
    await relay.request("POST", "/admin/v1/events", { body });
    await relay.waitForDelivery({ status: "failed" });
    const { page } = await openTab();
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await page.goto(await linkFor());

    async function expectAsText(...texts: string[]) {
      for (const text of texts) await page.getByRole("main").getByText(text).first().waitFor();
      await loaded(page);
      expect(await page.locator("body").locator("img, script").count()).toBe(0);
    }

    await page.getByRole("complementary").getByText(MARKUP).waitFor();
    await visit(page, "Event catalog");
    await expectAsText(MARKUP);
    await visit(page, "Events");
    await expectAsText(MARKUP);
    await visit(page, "Endpoints");
    await expectAsText(MARKUP);
    await link(rows(page, "Endpoints"), /127\.0\.0\.1/).click();
    await expectAsText(url, MARKUP);
    await link(page, "invoice.paid").click();
    await expectAsText(`POST ${url}`);
    expect(await page.getByRole("figure", { name: "Response body" }).textContent()).toBe(MARKUP);

    const payload = page.getByRole("figure", { name: "Payload" });
    expect(await payload.textContent()).toBe(
      `{\n  "z": 9007199254740993,\n  "2": 1.10,\n  "z": 1E3,\n  "é": "\\u00e9  😀",\n  "html": "${MARKUP}"\n}`,
    );
    await button(page, "Raw").click();
    expect(await payload.innerText()).toBe(data);
    await button(page, "Copy payload").click();
    await page.getByText("Copied").waitFor();
    expect(await page.evaluate("navigator.clipboard.readText()")).toBe(data);
  });
});
