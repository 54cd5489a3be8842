import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSettings } from "../../src/settings/settings.ts";
import { hasBrowser, shareBrowser } from "../support/browser.ts";
import { databases, startRelay } from "../support/relay.ts";
import { temporaryFolder } from "../support/storage.ts";

const openTab = shareBrowser();

const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors";

const SVG = `<svg xmlns="http://www.w3.org/2000/svg" id="still"><script>document.documentElement.id = "ran"</script></svg>`;

function logoFile(): string {
  const file = join(temporaryFolder(), "Our logo.SVG");
  writeFileSync(file, SVG);
  return file;
}

test("the page is never cached, its assets are for good, and nothing else is served", async () => {
  const relay = await startRelay();
  const get = (path: string) => relay.request("GET", path, { key: null });
  const page = await get("/");
  expect(page.status).toBe(200);
  expect(page.headers).toMatchObject({
    "content-type": "text/html; charset=utf-8",
    "cache-control": "no-store",
    "content-security-policy": `${POLICY} 'none'`,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
  });
  expect((await get(`/${/assets\/[^"]+\.js/.exec(page.text)}`)).headers).toMatchObject({
    "content-type": expect.stringContaining("javascript"),
    "cache-control": "public, max-age=31536000, immutable",
    "x-content-type-options": "nosniff",
  });
  expect((await get("/branding.json")).body).toEqual({ name: "Relay", logo: null, accent: null });

  for (const path of [
    "/public/v1/nothing",
    "/assets/",
    "/assets/old.js",
    "/assets/..%2Findex.html",
    "/branding/logo",
  ]) {
    const answer = await get(path);
    expect(answer, path).toMatchObject({ status: 404, body: { error: { code: "resource_not_found" } } });
    expect(answer.headers["cache-control"] ?? "", path).not.toContain("immutable");
  }
});

test("branding and frame ancestors are served as they were meant", async () => {
  const relay = await startRelay({
    env: {
      RELAY_FRAME_ANCESTORS: "HTTPS://App.Example.com/, https://*.example.com  http://localhost:3000",
      RELAY_BRAND_NAME: "Acme <Hooks>",
      RELAY_BRAND_LOGO: logoFile(),
      RELAY_BRAND_ACCENT: "#0Af",
    },
  });
  expect((await relay.request("GET", "/")).headers["content-security-policy"]).toBe(
    `${POLICY} https://app.example.com https://*.example.com http://localhost:3000`,
  );
  const { body } = await relay.request("GET", "/branding.json");
  expect(body).toEqual({ name: "Acme <Hooks>", logo: "branding/logo", accent: "#00aaff" });
  expect(await relay.request("GET", `/${body.logo}`)).toMatchObject({
    text: SVG,
    headers: { "content-type": "image/svg+xml" },
  });
});

test.runIf(hasBrowser).each(databases)(
  "on %s, a logo's script does not run, even when the logo is opened by itself",
  async (database) => {
    const relay = await startRelay({ database, env: { RELAY_BRAND_LOGO: logoFile() } });
    const { page } = await openTab();
    await page.goto(`${relay.url}/branding/logo`);
    expect(await page.locator("svg").getAttribute("id")).toBe("still");
  },
);

test.each([
  ["RELAY_FRAME_ANCESTORS", "*"],
  ["RELAY_FRAME_ANCESTORS", "app.example.com"],
  ["RELAY_FRAME_ANCESTORS", "https://example.com/settings"],
  ["RELAY_FRAME_ANCESTORS", "https://example.com;sandbox"],
  ["RELAY_FRAME_ANCESTORS", "https://example.com%3Bsandbox"],
  ["RELAY_FRAME_ANCESTORS", "https://user@example.com"],
  ["RELAY_FRAME_ANCESTORS", "https://example.com\r\nX-Other: 1"],
  ["RELAY_BRAND_ACCENT", "teal"],
  ["RELAY_BRAND_ACCENT", "#12345"],
  ["RELAY_BRAND_LOGO", "logo.html"],
  ["RELAY_BRAND_LOGO", "missing.png"],
  ["RELAY_BRAND_LOGO", "https://example.com/logo.png"],
])("%s=%j stops the start", (variable, value) => {
  expect(() => loadSettings({ RELAY_DATA_DIR: temporaryFolder(), [variable]: value })).toThrow(variable);
});
