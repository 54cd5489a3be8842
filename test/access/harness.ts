import { expect } from "vitest";
import { ENDPOINTS, UNUSED_URL } from "../api/helpers.ts";
import type { Endpoint, RequestOptions } from "../support/api.ts";
import type { RelayNode } from "../support/node.ts";
import { ACCOUNT, startRelay } from "../support/relay.ts";

export const ACCOUNTS = "/admin/v1/accounts";
export const CATALOG = "/admin/v1/event_types";
export const LINKS = "/admin/v1/dashboard_links";
export const KEYS = "/public/v1/api_keys";
export const SIGN_IN = "/public/v1/sign_in";
export const ME = "/public/v1/me";

export type Key = { id: string; secret: string };
export type AccessRelay = Awaited<ReturnType<typeof startAccess>>;

/** A Relay with shortcuts for letting customers in. Each fails the test on a refusal. */
export async function startAccess(options: Parameters<typeof startRelay>[0] & { clock?: undefined }) {
  const relay = await startRelay({ ...options, clock: undefined });

  async function ok<Body = Record<string, unknown>>(method: string, path: string, sent?: RequestOptions) {
    const answer = await relay.request<Body>(method, path, sent);
    expect(answer.status, `${method} ${path}: ${answer.text}`).toBeLessThan(300);
    return answer.body;
  }
  /** The token in a new dashboard link. */
  async function link(body: object) {
    const { url } = await ok<{ url: string }>("POST", LINKS, { body });
    return new URL(url).hash.replace("#token=", "");
  }
  return Object.assign(relay, {
    ok,
    link,
    putAccount: (body: object, account = ACCOUNT) => ok("PUT", `${ACCOUNTS}/${account}`, { body }),
    putMember: (id: string, fields: object = {}, account = ACCOUNT) =>
      ok("PUT", `${ACCOUNTS}/${account}/members/${id}`, {
        body: { email: `${id}@example.com`, role: "member", ...fields },
      }),
    createKey: (member: string, scopes = ["webhooks:write", "*:read"], account = ACCOUNT) =>
      ok<Key>("POST", KEYS, { account, body: { member, scopes } }),
    async signIn(body: object) {
      const redeemed = await ok<{ token: string }>("POST", SIGN_IN, {
        key: null,
        body: { token: await link(body) },
      });
      return redeemed.token;
    },
    /** Creates an endpoint as a customer. */
    subscribe: (key: string, fields: object = {}) =>
      ok<Endpoint>("POST", ENDPOINTS, { key, body: { url: UNUSED_URL, event_types: ["*"], ...fields } }),
    statusOf: async (key: string, path = ME) => (await relay.request("GET", path, { key })).status,
  });
}

/** Every row of every table, each as its table's name and its JSON, in order. */
export async function allRows(relay: RelayNode): Promise<string[]> {
  if ("RELAY_DATA_DIR" in relay.storage.env) {
    const tables = await relay.query<{ name: string }>("select name from sqlite_master where type = 'table'");
    const rows = tables.map(async ({ name }) =>
      (await relay.query(`select * from ${name}`)).map((row) => `${name} ${JSON.stringify(row)}`),
    );
    return (await Promise.all(rows)).flat().sort();
  }
  const tables = await relay.query<{ name: string }>(
    "select tablename as name from pg_tables where schemaname = 'relay'",
  );
  const selects = tables.map(({ name }) => `select '${name} ' || row_to_json(t) as text from ${name} t`);
  return (await relay.query<{ text: string }>(selects.join(" union all "))).map(({ text }) => text).sort();
}

/** Without the tables that nodes rewrite as they take and release work. */
export async function settledRows(relay: RelayNode): Promise<string[]> {
  // Asking for stats folds the tallies that are waiting.
  await relay.request("GET", "/public/v1/stats");
  return (await allRows(relay)).filter((row) => !/^(lanes|nodes) /.test(row));
}
