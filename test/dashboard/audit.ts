import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { loaded } from "./harness.ts";

/** Every rule in the light theme. Only colours differ in the dark one. */
const AUDITS = [
  ["light", { resultTypes: ["violations"] }],
  ["dark", { resultTypes: ["violations"], runOnly: ["color-contrast", "link-in-text-block"] }],
] as const;

/** One in a folded section never ends. */
const TRANSITIONS_END = `Promise.allSettled(
  document.getAnimations().filter((it) => it.effect.target.checkVisibility()).map((it) => it.finished),
)`;

/** Fails the test on any serious violation that axe finds. */
export async function audit(page: Page, where: string): Promise<void> {
  await loaded(page);
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  for (const [colorScheme, options] of AUDITS) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
    await page.evaluate(TRANSITIONS_END);
    const violations = await page.evaluate<axe.Result[]>(
      `axe.run(${JSON.stringify(options)}).then((it) => it.violations)`,
    );
    const serious = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    expect.soft(serious, `${where}, ${colorScheme}`).toEqual([]);
  }
}
