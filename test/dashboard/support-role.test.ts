import { expect, test } from "vitest";
import { shareBrowser } from "../support/browser.ts";
import { ACCOUNT } from "../support/relay.ts";
import { button, expectCount, loaded, onEachDatabase, rows, startService, visit } from "./harness.ts";

const openTab = shareBrowser();

const SAM = { operator: true, staff: "Sam", role: "support" } as const;

const FORBIDDEN =
  /^(Add|Edit|Pause|Resume|Disable|Enable|Delete|Re-enable|Repair|Reveal|Rotate|Revoke|Create|Cancel|Erase)\b/;

onEachDatabase((database) => {
  test("support tests, resends and replays under their own name", async () => {
    const { relay, addEndpoint, deliver, open } = await startService(database);
    const { id, receiver } = await addEndpoint(500);
    const failed = await deliver();
    await deliver();
    receiver.answer(200);
    const { page } = await openTab();
    await open(page, `endpoints/${id}`, SAM);
    await page.getByTitle("Signed in as Sam").waitFor();
    await button(page, /^Switch account.*Support$/).waitFor();
    await button(page, "Send test").click();
    await page.getByText("Succeeded: 200 OK").waitFor();
    await button(page, "Close").click();
    await page.goto(`${relay.url}/#/deliveries/${failed.id}`);
    await button(page, "Replay").click();
    await page.getByText("Succeeded").waitFor();
    await page.goto(`${relay.url}/#/failed?account=${ACCOUNT}`);
    await button(page, "Replay all").click();
    await button(page, "Replay 1 delivery").click();
    await page.getByText("1 delivered").waitFor();
    await button(page, "Close").click();
    expect(receiver.requests).toHaveLength(5);

    await visit(page, "Audit log");
    const own = rows(page, "Audit log").filter({ hasText: "Sam" });
    await expectCount(own.filter({ hasText: /Delivery replayed|Replay started/ }), 2);
  });

  test("support is offered nothing that would be refused", async () => {
    const { relay, admin, addEndpoint, addKey, deliver, open } = await startService(database);
    await addKey("Backend");
    const gone = await addEndpoint(410);
    const failed = await deliver();
    const held = await addEndpoint(200, { ordered: true, paused: true });
    const pending = await relay.waitForDelivery({
      event_id: (await relay.publish()).id,
      endpoint_id: held.id,
    });
    const { page } = await openTab();
    await open(page, "", SAM);
    await admin.accounts.put(ACCOUNT, { paused: true });

    // A path, and some text that shows it has loaded.
    const screens = [
      ["", "This account was paused"],
      [`?account=${ACCOUNT}`, "This account is paused"],
      ["endpoints", "Disabled because"],
      [`endpoints/${gone.id}`, "Disabled because"],
      [`endpoints/${held.id}`, "holds the line"],
      [`deliveries/${pending.id}`, "This endpoint is paused"],
      [`deliveries/${failed.id}`, gone.receiver.url],
      ["failed", "410 Gone"],
      [`events/${pending.event_id}`, "Module"],
      [`keys?account=${ACCOUNT}`, "Backend"],
    ] as const;
    for (const [path, text] of screens) {
      await page.goto(`${relay.url}/#/${path}`);
      await page.getByRole("main").getByText(text).first().waitFor();
      await loaded(page);
      const offered = await page.getByRole("main").locator(".button").allInnerTexts();
      expect(
        offered.filter((name) => FORBIDDEN.test(name)),
        path,
      ).toEqual([]);
    }
  });
});
