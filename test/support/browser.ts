import { type Browser, chromium } from "playwright-core";
import { inject, onTestFinished } from "vitest";

const executablePath = inject("chromiumPath");

/** For `describe.runIf`. Where there is no browser, the run says so at its end, and fails in CI. */
export const hasBrowser = executablePath !== null;

/** The browser talks only to the test's servers. */
const FLAGS = [
  "--disable-gpu",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

/** For a browser that several tests share. The caller closes it. */
export function launchBrowser(): Promise<Browser> {
  if (!executablePath) throw new Error("Chromium is not installed; run this test only if `hasBrowser`");
  return chromium.launch({ executablePath, args: FLAGS });
}

/** A browser until the test ends. */
export async function startBrowser(): Promise<Browser> {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  return browser;
}
