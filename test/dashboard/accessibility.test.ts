import { test } from "vitest";
import { shareBrowser } from "../support/browser.ts";
import { ACCOUNT, ADMIN_KEY } from "../support/relay.ts";
import { audit } from "./audit.ts";
import { button, heading, onEachDatabase, startService } from "./harness.ts";

const openTab = shareBrowser();

/** Three dozen audits, each in both themes, can outlast the usual limit on a busy machine. */
const TIMEOUT_MS = 180_000;

onEachDatabase((database) => {
  test("axe finds no serious violation on any screen", { timeout: TIMEOUT_MS }, async () => {
    // Yellow is unreadable on white until the dashboard adjusts it.
    const service = await startService(database, { RELAY_BRAND_ACCENT: "#ffe600" });
    const { relay, admin, account, addEndpoint } = service;
    await admin.eventTypes.put("invoice.paid", {
      description: "Paid in full",
      example: { id: "a", n: [1, true] },
    });
    await admin.accounts.put("new", {});
    await service.addKey("Backend");
    const failing = await addEndpoint({ status: 500, body: "Down" });
    const gone = await addEndpoint(410);
    await addEndpoint(200);
    await service.deliver();
    const failed = await relay.waitForDelivery({ endpoint_id: failing.id, status: "failed" });
    await relay.waitForDelivery({ endpoint_id: gone.id, status: "failed" });
    const key = await service.addKey("Gone");
    const orphan = await service
      .connect(key.secret)
      .endpoints.create({ url: failing.url, event_types: ["*"] });
    await admin.apiKeys.revoke(key.id);
    await account.replays.create({ endpoint_id: failing.id });
    const replay = await account.replays.create({ dry_run: true });

    const held = await addEndpoint(200, { account: "held", ordered: true, paused: true });
    const [wrong, right] = [
      await relay.publish({ account: "held" }),
      await relay.publish({ account: "held" }),
    ];
    const cancelled = await relay.waitForDelivery({ event_id: wrong.id });
    await admin.events.erase(wrong.id);
    await admin.endpoints.update(held.id, { description: "Held" });
    await admin.accounts.put("held", { paused: true });

    const { page } = await openTab();
    await page.goto(relay.url);
    await page.getByLabel("Admin key").fill("wrong");
    await button(page, "Sign in").click();
    await page.getByRole("alert").waitFor();
    await audit(page, "Sign in");
    await page.getByLabel("Admin key").fill(ADMIN_KEY);
    await button(page, "Sign in").click();
    await heading(page, "Overview").waitFor();

    // A path, some text that shows it has loaded, and the buttons that open its dialogs.
    const screens: [string, string, ...(string | RegExp)[]][] = [
      ["", "Needs attention", /^Switch account/, "Pause service"],
      ["?account=held", "This account is paused", "Resume account"],
      ["?account=new", "Receive your first webhook"],
      [`endpoints?account=${ACCOUNT}`, "Healthy", "Add endpoint"],
      [`endpoints/${failing.id}`, "Will be disabled", "Send test", "Rotate secret", "Delete", "Pause"],
      [`endpoints/${held.id}`, "holds the line", "Cancel the first in line"],
      [`endpoints/${gone.id}`, "Disabled because", "Re-enable and recover"],
      [`endpoints/${orphan.id}`, "No events are sent", "Repair"],
      ["deliveries", "This list updates", /^Endpoint:/],
      ["replays", "All failed"],
      [`deliveries/${failed.id}`, "Response body"],
      [`failed?account=${ACCOUNT}`, "1 endpoint is disabled", "Replay all"],
      [`replays/${replay.id}`, "Dry run finished"],
      ["events", "Everything that was published"],
      [`events/${failed.event_id}`, "Module"],
      [`events/${right.id}`, "Module", "Cancel event", "Erase event"],
      [`deliveries/${cancelled.id}`, "Erased on"],
      ["audit", "Description"],
      ["events/evt_unknown", "Not found"],
      ["catalog", "Paid in full"],
      [`keys?account=${ACCOUNT}`, "Backend", "Create key", "Rotate"],
    ];
    for (const [path, text, ...openers] of screens) {
      await page.goto(`${relay.url}/#/${path}`);
      await page.getByRole("main").getByText(text).first().waitFor();
      await audit(page, `/${path}`);
      for (const opener of openers) {
        await button(page, opener).click();
        await page.getByRole("dialog").waitFor();
        await audit(page, `/${path}: ${opener}`);
        await page.keyboard.press("Escape");
      }
    }
  });
});
