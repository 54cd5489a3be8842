import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, expect, inject, onTestFinished } from "vitest";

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

/** Only catches a hang, and is below the test timeout so that the failure says what was awaited. */
const PATIENCE_MS = 20_000;

export interface Tab {
  page: Page;
  /** Uncaught errors, script dialogs and CSP violations. Any that is left here fails the test. */
  problems: string[];
}

/** One browser for the file that calls this. Each tab has its own storage, and lasts until its test ends. */
export function shareBrowser(): (options?: BrowserContextOptions) => Promise<Tab> {
  let launching: Promise<Browser> | undefined;
  afterAll(async () => (await launching)?.close());

  return async (options) => {
    if (!executablePath) throw new Error("Chromium is not installed; run this test only if `hasBrowser`");
    launching ??= chromium.launch({ executablePath, args: FLAGS });
    const page = await (await launching).newPage({ reducedMotion: "reduce", ...options });
    page.setDefaultTimeout(PATIENCE_MS);

    const problems: string[] = [];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("dialog", (dialog) => {
      problems.push(`A script opened a dialog: ${dialog.message()}`);
      return dialog.dismiss();
    });
    page.on("console", (message) => {
      if (/Content.Security.Policy/i.test(message.text())) problems.push(message.text());
    });
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    return { page, problems };
  };
}
