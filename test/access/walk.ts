// What the tests that walk every route have in common.

import { generateKeyPairSync, sign } from "node:crypto";
import { expect } from "vitest";
import { count } from "../durability/rows.ts";
import type { RequestOptions } from "../support/api.ts";
import { startReceiver } from "../support/receiver.ts";
import type { Database } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { settledRows, startAccess } from "./harness.ts";
import { HELD, ROWS, type World } from "./route-table.ts";

export const METRICS_KEY = "test-metrics-key";

type Document = { paths: Record<string, Record<string, { responses: object; security?: [] }>> };

export type Prepared = RequestOptions & { ids?: string[]; query?: string };

export async function startWalk(database: Database) {
  const github = await startGithub();
  const relay = await startAccess({ database, env: { ...github.env, RELAY_METRICS_KEY: METRICS_KEY } });
  const receiver = await startReceiver({ status: 200, body: "hidden-response" });
  await relay.putMember("ana");
  await relay.createEndpoint({ url: receiver.url, event_types: ["invoice.paid"] });
  await relay.createEndpoint({ url: receiver.url, event_types: [HELD], paused: true });
  const polled = await relay.createEndpoint({ kind: "poll", event_types: ["invoice.unused"] });
  const world: World = { relay, receiverUrl: receiver.url, member: "ana", polled, reportOf: github.reportOf };

  const { paths } = await relay.ok<Document>("GET", "/openapi.json");
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([verb, described]) => {
      const method = verb.toUpperCase();
      const name = `${method} ${path}`;
      function call({ ids = [], query = "", ...options }: Prepared = {}) {
        const unused = [...ids];
        return relay.request(method, path.replace(/\{\w+\}/g, () => unused.shift() ?? "") + query, options);
      }
      const prepare = async (): Promise<Prepared | undefined> => ROWS[name]?.prepare?.(world);
      return { name, method, described, refuses: ROWS[name]?.refuses ?? {}, prepare, call };
    }),
  );
  expect(Object.keys(ROWS).sort()).toEqual(routes.map(({ name }) => name).sort());

  /** Every row, once no background work will change any. */
  async function rowsAtRest(): Promise<string[]> {
    const work = [
      `queue where event_type <> '${HELD}'`,
      "replays where state = 'running' and place ->> 'resumes_at' is null",
    ];
    for (const from of work)
      await waitFor(`no rows in ${from}`, async () => Number(await count(relay, from)) === 0);
    return settledRows(relay);
  }
  return { relay, receiver, polled, routes, rowsAtRest };
}

async function startGithub() {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const public_keys = [{ key_identifier: "one", key: publicKey.export({ type: "spki", format: "pem" }) }];
  const { url } = await startReceiver({ status: 200, body: JSON.stringify({ public_keys }) });
  function reportOf(token: string) {
    const body = Buffer.from(JSON.stringify([{ token }]));
    const headers = {
      "Github-Public-Key-Identifier": "one",
      "Github-Public-Key-Signature": sign("sha256", body, privateKey).toString("base64"),
    };
    return { body, headers };
  }
  return { env: { RELAY_GITHUB_SECRET_SCANNING: "true", RELAY_GITHUB_KEYS_URL: url }, reportOf };
}
