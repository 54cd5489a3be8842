import { describe, expect, test } from "vitest";
import { HOUR } from "../../src/rules/duration.ts";
import {
  addEndpoint,
  edit,
  eventIdOf,
  iso,
  letOthersGo,
  pendingFallsTo,
  publishMany,
  sendTest,
  setUp,
} from "../delivery/harness.ts";
import { clientOf, replay } from "../replay/harness.ts";
import type { Endpoint } from "../support/api.ts";
import { ACCOUNT, databases, startRelay, type TestRelay } from "../support/relay.ts";

function replayMissed(relay: TestRelay, { id }: Endpoint, fields = {}) {
  return replay(clientOf(relay), { endpoint_id: id, status: "missed", since: "7d", ...fields });
}

async function whileDisabled<T>(relay: TestRelay, endpoint: Endpoint, work: () => Promise<T>): Promise<T> {
  await edit(relay, endpoint, { status: "disabled" });
  const result = await work();
  await edit(relay, endpoint, { status: "enabled" });
  return result;
}

describe.each(databases)("a replay of missed events on %s", (database) => {
  test("is the only thing that sends a gap, and sends each event once", async () => {
    const { relay, receiver, endpoint } = await setUp(database, [], { ordered: true });
    const { id: before } = await relay.publish();
    await pendingFallsTo(relay, 0);
    const gap = await whileDisabled(relay, endpoint, () => publishMany(relay, 300));
    const { id: after } = await relay.publish();
    await pendingFallsTo(relay, 0);

    const others = await replay(clientOf(relay), { status: ["failed", "pending"] });
    expect(others).toMatchObject({ matched: 0 });
    expect(await replayMissed(relay, endpoint, { dry_run: true })).toMatchObject({ matched: 300, queued: 0 });
    await letOthersGo(relay);
    expect(receiver.requests.map(eventIdOf)).toEqual([before, after]);

    const [one, two] = await Promise.all([replayMissed(relay, endpoint), replayMissed(relay, endpoint)]);
    expect(one.queued + two.queued).toBe(300);
    await pendingFallsTo(relay, 0);
    expect(await replayMissed(relay, endpoint)).toMatchObject({ matched: 0 });
    expect(receiver.requests.map(eventIdOf)).toEqual([before, after, ...gap]);
    expect(await relay.deliveries({ event_id: gap[0] ?? "" })).toMatchObject([{ retry_number: 0 }]);
  });

  test("keeps to the endpoint's account, age, types and filter, and to the times and type asked for", async () => {
    const relay = await startRelay({ database });
    await relay.publish();
    const fields = { event_types: ["invoice.*"], filter: { amount: { gte: 1000 } } };
    const { receiver, endpoint } = await addEndpoint(relay, [], fields);
    const start = relay.clock.now();
    const hourly = await whileDisabled(relay, endpoint, async () => {
      await relay.publish({ account: "globex" });
      await relay.publish({ type: "user.created" });
      await relay.publish({ data: { amount: 999 } });
      const ids: string[] = [];
      for (const type of ["invoice.paid", "invoice.paid", "invoice.voided", "invoice.paid"]) {
        ids.push((await relay.publish({ type })).id);
        relay.clock.advance(HOUR);
      }
      return ids;
    });

    const sentBy = async (scope: object) => {
      const before = receiver.requests.length;
      await replayMissed(relay, endpoint, scope);
      await pendingFallsTo(relay, 0);
      return receiver.requests.slice(before).map(eventIdOf);
    };
    expect(await sentBy({ since: iso(start + HOUR), until: iso(start + HOUR) })).toEqual([hourly[1]]);
    expect(await sentBy({ event_type: "invoice.voided" })).toEqual([hourly[2]]);
    expect(await sentBy({ since: "90m" })).toEqual([hourly[3]]);
    expect(await sentBy({})).toEqual([hourly[0]]);
  });

  test("leaves out closed deliveries and other endpoints' tests", async () => {
    const { relay, endpoint } = await setUp(database, [500]);
    await relay.waitForDelivery({ event_id: (await relay.publish()).id, attempts: 1 });
    const other = await addEndpoint(relay);
    await whileDisabled(relay, endpoint, () => sendTest(relay, other.endpoint));
    await pendingFallsTo(relay, 0);
    expect(await replayMissed(relay, endpoint)).toMatchObject({ matched: 0 });
  });

  test("needs an enabled endpoint and a since", async () => {
    const { relay, endpoint } = await setUp(database, [], { status: "disabled" });
    const refusal = async (body: object) => {
      const answer = await relay.request<{ error: { param: string } }>("POST", "/public/v1/replays", {
        account: ACCOUNT,
        body: { status: ["failed", "missed"], ...body },
      });
      return [answer.status, answer.body.error.param];
    };
    expect(await refusal({ since: "1h" })).toEqual([400, "endpoint_id"]);
    expect(await refusal({ endpoint_id: endpoint.id })).toEqual([400, "since"]);
    expect(await refusal({ endpoint_id: endpoint.id, since: "1h" })).toEqual([409, "status"]);
  });
});
