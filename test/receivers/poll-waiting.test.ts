import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Relay, type RelayError } from "../../src/client/index.ts";
import { WaitingPolls } from "../../src/operations/waiting-polls.ts";
import { SECOND } from "../../src/rules/duration.ts";
import { LIMITS } from "../../src/rules/limits.ts";
import { expectRefusal, times, UNUSED_URL } from "../api/helpers.ts";
import { connect } from "../incidents/harness.ts";
import { createPostgres } from "../nodes/harness.ts";
import { whileTimePasses } from "../notices/harness.ts";
import { connect as connectTo } from "../options/transaction-harness.ts";
import { TestClock } from "../support/clock.ts";
import type { NodeOptions } from "../support/node.ts";
import { databases, startRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { patch } from "./harness.ts";
import { pollerOf, publishEach } from "./poller.ts";

const WAIT = { wait: 25 };

/** It tells when polls have begun to wait, by their timers. */
class PollClock extends TestClock {
  waits = 0;

  override after(ms: number, callback: () => void): () => void {
    if (ms === WAIT.wait * SECOND) this.waits++;
    return super.after(ms, callback);
  }
}

async function setUp(options: NodeOptions = {}) {
  const relay = await startRelay({ ...options, clock: new PollClock() });
  const endpoint = await relay.createEndpoint({ kind: "poll" });
  const poller = pollerOf(relay, endpoint);
  /** Gives the answers to come, once the polls are waiting. */
  async function waiting(count = 1, body = {}) {
    const before = relay.clock.waits;
    const answers = Promise.all(times(count, () => poller.ask({ ...WAIT, ...body })));
    await waitFor("the polls to wait", () => relay.clock.waits >= before + count);
    return { answer: answers.then(([first]) => first as NonNullable<typeof first>), answers };
  }
  return { relay, endpoint, waiting, ...poller };
}

describe.each(databases)("on %s", (database) => {
  test("a waiting poll answers when an event comes, a pause ends, its time is up or the node stops", async () => {
    const { relay, endpoint, waiting } = await setUp({ database });
    let { answer } = await waiting();
    await publishEach(relay, 1);
    const { data, cursor } = (await answer).body;
    expect(data).toMatchObject([{ data: 1 }]);

    ({ answer } = await waiting(1, { cursor }));
    relay.clock.advance(25 * SECOND);
    expect((await answer).body).toEqual({ data: [], cursor });

    await patch(relay, endpoint, { paused: true });
    await publishEach(relay, 2);
    ({ answer } = await waiting());
    await patch(relay, endpoint, { paused: false });
    ({ answer } = await waiting(1, { cursor: (await answer).body.cursor }));
    await relay.stop();
    expect((await answer).body.data).toEqual([]);
    expect(await relay.query("select id from deliveries where status = 'succeeded'")).toHaveLength(2);
  });

  test("it is refused as soon as its secret or its endpoint is gone", async () => {
    for (const end of ["rotate", "delete"]) {
      const { relay, endpoint, waiting } = await setUp({ database });
      const { endpoints } = connect(relay);
      const { answer } = await waiting();
      await (end === "rotate"
        ? endpoints.rotateSecret(endpoint.id, { overlap: "0s" })
        : endpoints.delete(endpoint.id));
      expectRefusal(await answer, "unauthorized");
    }
  });

  test("it also notices what sends no wake-up, such as the end of the service's pause", async () => {
    const { relay, waiting } = await setUp({ database });
    await connect(relay).service.put({ paused: true });
    await publishEach(relay, 1);
    const { answer } = await waiting();
    await connect(relay).service.put({ paused: false });
    relay.clock.advance(SECOND);
    expect((await answer).body.data).toHaveLength(1);
  });
});

test("waiting polls leave their account's room for its other requests", async () => {
  const { relay, waiting } = await setUp();
  const { answers } = await waiting(150);
  await publishEach(relay, 1);
  expect((await answers).filter(({ body }) => body.data.length === 1)).toHaveLength(150);
});

test("an account's polls are limited, and all are checked in one query", async () => {
  const asked: string[][] = [];
  const readPollStates = async (ids: string[]) => {
    asked.push(ids);
    return new Map();
  };
  const polls = new WaitingPolls({ engine: { listen() {}, readPollStates }, clock: new TestClock() });
  const watches = times(LIMITS.pollsAtOnce, (n) => polls.watch("acme", `ep_${n}`));
  expect(() => polls.watch("acme", "ep_0")).toThrow("2,000 polls");
  watches.push(polls.watch("globex", "ep_other"));
  await polls.duty.step(() => {});
  for (const watch of watches) watch.end();
  await polls.duty.step(() => {});
  expect(asked.map((ids) => ids.length)).toEqual([LIMITS.pollsAtOnce + 1]);
  polls.stop();
  expect(() => polls.watch("acme", "ep_0")).toThrow("stopping");
});

test.runIf(databases.includes("postgres"))(
  "no cursor steps over a publish that commits late at another node",
  async () => {
    const storage = await createPostgres();
    const { relay, endpoint, poll, waiting } = await setUp({ storage });
    const [other, app] = [await startRelay({ storage }), await connectTo(storage.url)];
    // A publish of the type `slow` waits at its commit for a lock that the test holds.
    await app.query(`
    create function relay.hold() returns trigger language plpgsql as 'begin perform pg_advisory_xact_lock(15); return null; end';
    create constraint trigger hold after insert on relay.queue initially deferred
      for each row when (new.event_type = 'slow') execute function relay.hold();
    select pg_advisory_lock(15)`);
    const waitingForLocks = (count: number) =>
      waitFor("a publish to wait", async () => {
        const waits =
          "select from pg_stat_activity where wait_event_type = 'Lock' and datname = current_database()";
        return (await storage.query(waits)).length >= count;
      });
    const late = other.publish({ type: "slow", data: "late" });
    await waitFor("the late publish to be apart", async () => {
      const long =
        "select from pg_stat_activity where wait_event = 'advisory' and now() - query_start > interval '100 ms'";
      return (await storage.query(`${long} and datname = current_database()`)).length > 0;
    });
    const next = relay.publish({ data: "next" });
    await waitingForLocks(2);
    const before = await poll();
    const { answer } = await waiting(1, { cursor: before.cursor });
    await app.query("select pg_advisory_unlock(15)");
    await Promise.all([late, next, answer]);
    expect([before.got, (await pollerOf(other, endpoint).poll({ cursor: before.cursor })).got]).toEqual([
      [],
      ["late", "next"],
    ]);
  },
);

describe("the client's loop", () => {
  test("acknowledges an answer only after its last event, and once more when it is stopped", async () => {
    const { relay, endpoint, poll } = await setUp();
    const { endpoints } = connect(relay, endpoint.secret);
    await publishEach(relay, 1, 2, 3, 4, 5);
    for await (const { data } of endpoints.poll(endpoint.id, { limit: 2 })) if (data.text === "4") break;
    expect((await endpoints.poll(endpoint.id)).data.map(({ data }) => data.parse())).toEqual([3, 4, 5]);

    const stop = new AbortController();
    for await (const _ of endpoints.poll(endpoint.id, { limit: 2, signal: stop.signal })) stop.abort();
    expect((await poll()).got).toEqual([5]);
  });

  test("rests between empty polls that do not wait", async () => {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const fetch = vi.fn(
      async () => ({ ok: true, status: 200, text: async () => '{"data":[],"cursor":""}' }) as Response,
    );
    const stop = new AbortController();
    const { endpoints } = new Relay({ url: UNUSED_URL, apiKey: "secret", fetch });
    const first = endpoints.poll("ep_1", { wait: 0, signal: stop.signal })[Symbol.asyncIterator]().next();
    await vi.advanceTimersByTimeAsync(2500);
    stop.abort();
    expect([(await first).done, fetch.mock.calls.length]).toEqual([true, 3]);
  });

  test("waits out an outage, ends in mid-wait when stopped, and throws a refusal", async () => {
    const { relay, endpoint } = await setUp();
    const { endpoints } = connect(relay);
    const [stop, outages, got] = [new AbortController(), [] as (string | undefined)[], [] as string[]];
    const options = {
      secret: endpoint.secret,
      signal: stop.signal,
      onOutage: (error?: RelayError) => outages.push(error?.code),
    };
    const loop = (async () => {
      for await (const { data } of endpoints.poll(endpoint.id, options)) got.push(data.text);
    })();
    await relay.stop();
    await waitFor("the outage", () => outages.includes("connection_failed"));
    const env = { RELAY_PORT: new URL(relay.url).port };
    const again = await startRelay({ storage: relay.storage, env });
    await publishEach(again, 1);
    await whileTimePasses(
      again,
      "the acknowledgement",
      async () => (await again.deliveries())[0]?.status === "succeeded",
    );
    stop.abort();
    await loop;
    expect([got, outages.at(-1)]).toEqual([["1"], undefined]);

    const refused = endpoints.poll(endpoint.id)[Symbol.asyncIterator]().next();
    await expect(refused).rejects.toMatchObject({ code: "unauthorized" });
  });
});
