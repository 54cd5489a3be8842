import { onTestFinished } from "vitest";
import { openEngine } from "../../src/engine/engine.ts";
import { RELAY } from "../../src/rules/audit.ts";
import { firstIdAt } from "../../src/rules/ids.ts";
import { loadSettings } from "../../src/settings/settings.ts";
import { addEndpoint } from "../delivery/harness.ts";
import type { Endpoint } from "../support/api.ts";
import { prepareNode, type RelayNode } from "../support/node.ts";
import type { TestRelay } from "../support/relay.ts";

export const BYSTANDER = "bystander";

type Fields = Record<string, unknown>;

/** Another account with one endpoint. The function takes one of its events all the way through. */
export async function addBystander(relay: TestRelay, fields: Fields = {}): Promise<() => Promise<void>> {
  await addEndpoint(relay, [], { account: BYSTANDER, ...fields });
  return async () => {
    const { id } = await relay.publish({ account: BYSTANDER, type: "ping" });
    await relay.waitForDelivery({ event_id: id, status: "succeeded" });
  };
}

/** Whether `costly` is still under way after the bystander has been served three times in a row. */
export async function outlasts(costly: Promise<unknown>, serveBystander: () => Promise<unknown>) {
  let isUnderWay = true;
  const ended = () => {
    isUnderWay = false;
  };
  costly.then(ended, ended);
  for (let round = 0; round < 3; round++) await serveBystander();
  return isUnderWay;
}

export const numbersUpTo = (count: number) =>
  `with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${count})`;

/** In SQL: the id of row `n` of `numbersUpTo`. */
export const idAt = (prefix: "evt" | "dlv" | "ep", time: number) =>
  `'${firstIdAt(prefix, time)}' || (10000000000000 + n)`;

/** Makes more endpoints like this one, by SQL, since that is a hundred times quicker. `account` is SQL too. */
export async function copyEndpoint(relay: RelayNode, { id }: Endpoint, copies: number, account = "account") {
  const numbers = numbersUpTo(copies);
  const copyId = idAt("ep", Date.now());
  const same = `url, event_types, profile, credentials, max_concurrency, warned, ordered, filter, created_at, updated_at`;
  await relay.query(`${numbers} insert into endpoints (id, account, ${same})
    select ${copyId}, ${account}, ${same} from numbers, endpoints where id = '${id}'`);
  await relay.query(`${numbers} insert into lanes (endpoint_id, account, enabled, epoch, version, ordered, filter, turn)
    select ${copyId}, ${account}, enabled, 0, 0, ordered, filter, 0 from numbers, lanes where endpoint_id = '${id}'`);
  await relay.query(`${numbers} insert into subscriptions (topic, endpoint_id)
    select topic, ${copyId} from numbers, subscriptions where endpoint_id = '${id}'`);
}

/** Stops the node, so that the test alone decides which steps are taken. */
export async function engineInsteadOf(relay: TestRelay) {
  await relay.stop();
  const engine = await openEngine(loadSettings((await prepareNode({ storage: relay.storage })).env));
  let closing: Promise<void> | undefined;
  const close = () => {
    closing ??= engine.close();
    return closing;
  };
  onTestFinished(close);
  return { engine, asRequest: engine.by({ actor: RELAY, at: relay.clock.now() }), close };
}
