import { generateKeyPairSync, sign } from "node:crypto";
import { expect, test } from "vitest";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, ADMIN_KEY, databases, PUBLISH_KEY } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { ACCOUNTS, type AccessRelay, settledRows, startAccess } from "./harness.ts";
import { type CallerName, ROWS, type World } from "./route-table.ts";

const METRICS_KEY = "test-metrics-key";

const CODES = { 401: "unauthorized", 403: "permission_missing", 404: "resource_not_found" };

type Document = { paths: Record<string, Record<string, { responses: object; security?: [] }>> };

test.each(databases)("every route answers each kind of caller as its row says on %s", async (database) => {
  const github = await startGithub();
  const relay = await startAccess({ database, env: { ...github.env, RELAY_METRICS_KEY: METRICS_KEY } });
  const receiver = await startReceiver();
  await relay.createEndpoint({ url: receiver.url, event_types: ["invoice.paid"] });
  const world: World = { relay, receiverUrl: receiver.url, member: "ana", signedReport: github.signedReport };
  const lasting = await lastingCallers(relay);
  let links = await signIns(relay);

  const { paths } = await relay.ok<Document>("GET", "/openapi.json");
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, described]) => ({ method: method.toUpperCase(), path, described })),
  );
  expect(Object.keys(ROWS).sort()).toEqual(routes.map(({ method, path }) => `${method} ${path}`).sort());

  for (const { method, path, described } of routes) {
    const { refuses = {}, prepare } = ROWS[`${method} ${path}`] ?? {};
    const callers: Record<CallerName, string | null> = { ...lasting, ...links };
    const names = Object.keys(callers) as CallerName[];
    const call = (
      name: CallerName,
      { ids = [], query = "", ...options }: { ids?: string[]; query?: string } = {},
    ) => {
      const unused = [...ids];
      const account = /admin|operator/i.test(name) ? ACCOUNT : undefined;
      const filled = path.replace(/\{\w+\}/g, () => unused.shift() ?? "");
      return relay.request(method, filled + query, { ...options, key: callers[name], account });
    };
    expect
      .soft(described.security, `${method} ${path} says if it needs a key`)
      .toEqual(refuses.nobody ? undefined : []);

    let request = await prepare?.(world);
    await waitFor("an empty queue", async () => (await relay.deliveries({ status: "pending" })).length === 0);
    const before = [await settledRows(relay), receiver.requests.length];
    for (const name of names) {
      const status = refuses[name];
      if (!status) continue;
      const code = name === "keyWithoutPlan" ? "plan_feature_unavailable" : CODES[status];
      expect
        .soft(await call(name, request), `${method} ${path} as ${name}`)
        .toMatchObject({ status, body: { error: { code } } });
    }
    expect
      .soft(
        [await settledRows(relay), receiver.requests.length],
        `refusing ${method} ${path} changes nothing`,
      )
      .toEqual(before);

    // A route that creates may also answer 200, for something that exists already.
    const success = Math.max(...Object.keys(described.responses).map(Number).filter(Boolean));
    for (const name of names.filter((name) => !refuses[name])) {
      const { status, text } = await call(name, request);
      expect.soft(status, `${method} ${path} as ${name}: ${text}`).toBe(success);
      if (name.startsWith("stranger")) expect.soft(text, `${path} as ${name}`).not.toContain(`"${ACCOUNT}"`);
      if (method !== "GET") request = await prepare?.(world);
    }
    if (path.endsWith("/sign_out")) links = await signIns(relay);
  }
});

async function lastingCallers(relay: AccessRelay) {
  const key = async (...args: Parameters<AccessRelay["createKey"]>) =>
    (await relay.createKey(...args)).secret;
  await relay.putMember("ana");
  await relay.putMember("olu", { modules: ["order"] });
  await relay.putMember("gone");
  await relay.putMember("sam", { role: "owner" }, "globex");
  await relay.putMember("fay", { role: "owner" }, "free");
  await relay.putAccount({ api_access: false }, "free");
  const callers = {
    nobody: null,
    publishKey: PUBLISH_KEY,
    metricsKey: METRICS_KEY,
    adminKey: ADMIN_KEY,
    rightKey: await key("ana", ["webhooks:write", "invoice:read"]),
    readKey: await key("ana", ["webhooks:read", "*:read"]),
    keyWithoutWebhooks: await key("ana", ["*:read"]),
    keyWithoutModule: await key("ana", ["webhooks:write", "order:read"]),
    strangerKey: await key("sam", undefined, "globex"),
    keyWithoutPlan: await key("fay", undefined, "free"),
    removedMemberKey: await key("gone"),
    removedMemberLink: await relay.signIn({ account: ACCOUNT, member: "gone" }),
  };
  await relay.ok("DELETE", `${ACCOUNTS}/${ACCOUNT}/members/gone`);
  return callers;
}

async function signIns(relay: AccessRelay) {
  return {
    operatorLink: await relay.signIn({ operator: true }),
    readOnlyOperatorLink: await relay.signIn({ operator: true, read_only: true }),
    accountLink: await relay.signIn({ account: ACCOUNT }),
    memberLink: await relay.signIn({ account: ACCOUNT, member: "ana" }),
    readOnlyLink: await relay.signIn({ account: ACCOUNT, read_only: true }),
    linkWithoutModule: await relay.signIn({ account: ACCOUNT, member: "olu" }),
    strangerLink: await relay.signIn({ account: "globex" }),
  };
}

async function startGithub() {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const public_keys = [{ key_identifier: "one", key: publicKey.export({ type: "spki", format: "pem" }) }];
  const { url } = await startReceiver({ status: 200, body: JSON.stringify({ public_keys }) });
  const body = Buffer.from('[{"token":"rly_lookalike"}]');
  const headers = {
    "Github-Public-Key-Identifier": "one",
    "Github-Public-Key-Signature": sign("sha256", body, privateKey).toString("base64"),
  };
  return {
    env: { RELAY_GITHUB_SECRET_SCANNING: "true", RELAY_GITHUB_KEYS_URL: url },
    signedReport: { body, headers },
  };
}
