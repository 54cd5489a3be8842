// What a customer is told when their endpoint cannot be reached, and where a notice leads them.

import https from "node:https";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Relay } from "../../src/client/index.ts";
import { listen } from "../sending/harness.ts";
import { shareBrowser } from "../support/browser.ts";
import { createCertificateAuthority } from "../support/certificates.ts";
import { startDnsStub } from "../support/dns.ts";
import { spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY } from "../support/relay.ts";
import { startMailServer } from "../support/smtp.ts";
import { waitFor } from "../support/wait.ts";
import { button, heading, link, onEachDatabase, startService } from "./harness.ts";

const openTab = shareBrowser();

const [trusted, unknown] = [createCertificateAuthority(), createCertificateAuthority()];
afterAll(() => {
  trusted.remove();
  unknown.remove();
});

const HOST = "hooks.test";
const valid = trusted.issue(HOST);

/** By the words that name the cause and the cure. */
const TLS_FAULTS: [string, https.ServerOptions][] = [
  ["The certificate has expired. Renew it.", trusted.issue(HOST, { year: 2020 })],
  ["not valid yet. Check the clock", trusted.issue(HOST, { year: 2099 })],
  [
    "self-signed. Serve one from a public authority, or give it to the endpoint in tls.ca.",
    trusted.selfSigned(HOST),
  ],
  ["or its chain is incomplete. Serve one", unknown.issue(HOST)],
  ["for another host name. Serve one that names the host", trusted.issue("other.test")],
  [
    "too old. Enable TLS 1.2",
    { ...valid, minVersion: "TLSv1.1", maxVersion: "TLSv1.1", ciphers: "DEFAULT@SECLEVEL=0" },
  ],
  ["asks for a client certificate", { ...valid, requestCert: true }],
  ["shares no cipher", { ...valid, ciphers: "ECDHE-ECDSA-NULL-SHA@SECLEVEL=0", maxVersion: "TLSv1.2" }],
];

onEachDatabase((database) => {
  test("a failure of DNS, and each kind of TLS failure, is given its own cause and cure", async () => {
    const dns = await startDnsStub();
    onTestFinished(dns.close);
    dns.answer(HOST, ["127.0.0.1"]);
    // In a process of its own, since Node reads its extra authorities only at the start.
    const env = { RELAY_DNS_SERVERS: dns.address, NODE_EXTRA_CA_CERTS: trusted.caFile };
    const relay = await spawnRelay({ database, env });
    const at = ({ port }: { port: number }) => `https://${HOST}:${port}`;
    const cases = [
      ["DNS failed", "gone.test has no address in DNS.", "https://gone.test"],
      ["TLS error", "does not speak TLS", at(await startReceiver())],
    ];
    for (const [words, options] of TLS_FAULTS)
      cases.push(["TLS error", words, at(await listen(https.createServer(options)))]);
    const admin = new Relay({ url: relay.url, apiKey: ADMIN_KEY });
    await admin.profiles.put("once", { schedule: [] });
    const { page } = await openTab();
    await page.goto((await admin.dashboard.createLink({ account: ACCOUNT })).url);
    await heading(page, "Overview").waitFor();

    for (const [index, [label = "", words = "", url = ""]] of cases.entries()) {
      const type = `case.${index}`;
      const { id } = await relay.createEndpoint({ url, profile: "once", event_types: [type] });
      await relay.waitForDelivery({ event_id: (await relay.publish({ type })).id, status: "failed" });
      await page.goto(`${relay.url}/#/endpoints/${id}`);
      const notice = page.locator(".notice", { hasText: words });
      await link(notice, label).click();
      await heading(page, type).waitFor();
      const advice = await notice.innerText();
      expect(advice).toContain(
        label === "DNS failed" ? "Check the URL's spelling" : "A secure connection could not be made",
      );
      expect(/certificate/.test(advice), `${advice}: speaks of certificates`).toBe(
        !/DNS|too old|not speak/.test(words),
      );
      expect(advice.includes("Authentication and TLS"), advice).toBe(/tls\.(ca|cert)/.test(advice));
    }
  });

  test("the link in a notice leads through the application to the endpoint", async () => {
    const [smtp, application] = [await startMailServer(), await startReceiver()];
    const { relay, admin, addEndpoint, deliver } = await startService(database, {
      ...smtp.env,
      RELAY_APP_URL: `${application.url}/webhooks`,
      // Relay's port is not known yet, so the test stands in for the proxy at this address.
      RELAY_PUBLIC_URL: "https://hooks.example.com",
    });
    const proxied = (url: string) => url.replace("https://hooks.example.com", relay.url);
    await admin.accounts.put(ACCOUNT, { notify_emails: ["ops@example.com"] });
    const { id } = await addEndpoint(410);
    await deliver();
    const { html, text } = await waitFor("the mail", () => smtp.mails[0]);
    expect(text).toContain(`Open the endpoint: https://hooks.example.com/#/endpoints/${id}\n`);
    const location = proxied((await admin.dashboard.createLink({ account: ACCOUNT })).url);
    application.answer({ status: 302, headers: { location } });

    const { page } = await openTab();
    await page.setContent(proxied(html));
    await link(page, "Open the endpoint").click();
    await link(page, "Go to the application").click();
    await page.getByText("Disabled because it answered 410 Gone.").waitFor();
    await button(page, "Re-enable and recover").waitFor();
    expect(page.url()).toBe(`${relay.url}/#/endpoints/${id}`);
  });
});
