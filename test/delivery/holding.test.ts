// A receiver that answers 429 is left alone for a while, and test events keep to limits of their own.

import { describe, expect, test, vi } from "vitest";
import { MINUTE, SECOND } from "../../src/rules/duration.ts";
import { times } from "../api/helpers.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases } from "../support/relay.ts";
import {
  addEndpoint,
  allDeliveries,
  attemptsOf,
  dueAt,
  edit,
  firstAttempt,
  letOthersGo,
  pathOf,
  pendingFallsTo,
  publishMany,
  putProfile,
  sendTest,
  setUp,
} from "./harness.ts";

const tooMany = (retryAfter?: string) => ({
  status: 429,
  headers: retryAfter ? { "retry-after": retryAfter } : {},
});

describe.each(databases)("on %s", (database) => {
  test.each([
    ["3600", MINUTE],
    ["7", 7 * SECOND],
    [undefined, SECOND],
  ])("a 429 with Retry-After: %s holds the other deliveries for %i ms", async (retryAfter, holdMs) => {
    const { relay, receiver, endpoint } = await setUp(database, [tooMany(retryAfter), "hang"]);
    await putProfile(relay, "slow", { extends: "standard", schedule: ["10m"], jitter: [0, 0] });
    await edit(relay, endpoint, { profile: "slow" });
    const refused = await firstAttempt(relay);
    expect(dueAt(refused) - relay.clock.now()).toBe(retryAfter === "3600" ? 60 * MINUTE : 10 * MINUTE);

    // Long enough, in the first two cases, for an idle lane to be released and forgotten.
    for (const step of times(5, () => (holdMs - 5) / 5)) {
      relay.clock.advance(step);
      await relay.deliveries();
    }
    await publishMany(relay, 20);
    await letOthersGo(relay);
    expect(receiver.requests).toHaveLength(1);

    relay.clock.advance(5);
    for (const arrived of [2, 4, 8]) {
      await receiver.received(arrived);
      await letOthersGo(relay);
      expect(receiver.requests).toHaveLength(arrived);
      receiver.release();
    }
    receiver.answer(200);
    receiver.release();
    await pendingFallsTo(relay, 1);
    expect((await allDeliveries(relay)).filter(({ attempts }) => attempts !== 1)).toEqual([]);
  });
});

test("a 429 holds nothing under a profile without honor_retry_after", async () => {
  const { relay, receiver } = await setUp("sqlite", [tooMany("60"), 200], { profile: "relay" });
  await firstAttempt(relay);
  await relay.publish();
  expect(await receiver.received(2)).toHaveLength(2);
});

test("a new URL ends the hold", async () => {
  const { relay, endpoint } = await setUp("sqlite", [tooMany("60")]);
  await firstAttempt(relay);
  await relay.publish();
  const other = await startReceiver();
  await edit(relay, endpoint, { url: other.url });
  expect(await other.received()).toHaveLength(1);
});

test("an endpoint has one test at a time and an account five, and the rest get 429", async () => {
  const { relay, receiver, endpoint } = await setUp("sqlite", ["hang"]);
  const others = await Promise.all(times(5, () => relay.createEndpoint({ url: receiver.url })));
  const refusalOf = async (id: string) => {
    const { status, text } = await relay.request("POST", `${pathOf({ ...endpoint, id })}/test`);
    return `${status} ${text}`;
  };
  const tests = [endpoint, ...others.slice(1)].map((each) => sendTest(relay, each));
  await receiver.received(5);
  expect(await refusalOf(endpoint.id)).toMatch(/^429 .*test of this endpoint/);
  expect(await refusalOf(`${others[0]?.id}`)).toMatch(/^429 .*5 tests/);
  const neighbour = await addEndpoint(relay, [], { account: "neighbour" });
  expect(await sendTest(relay, neighbour.endpoint)).toMatchObject({ response_status_code: 200 });

  receiver.answer(200);
  receiver.release();
  await Promise.all(tests);
  expect(await sendTest(relay, endpoint)).toMatchObject({ response_status_code: 200 });
});

test("a test says where a redirect leads, and the log does not", async () => {
  const { relay, receiver, endpoint } = await setUp("sqlite", [
    { status: 301, headers: { location: "/hook/" } },
  ]);
  const tested = await sendTest(relay, endpoint);
  expect(tested.error_detail).toContain(`${receiver.url}/hook/`);
  expect(tested).not.toHaveProperty("location");
  expect(JSON.stringify(await attemptsOf(relay, await firstAttempt(relay)))).not.toContain("/hook/");
});

test("requests that wait for a connection go to the URL as it is when they leave", async ({
  onTestFinished,
}) => {
  const { relay, receiver, endpoint } = await setUp("sqlite", ["hang"]);
  const other = await startReceiver();
  // With its timers stopped, the pool opens no second connection to a host.
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  await publishMany(relay, 5);
  await receiver.received(1);
  await edit(relay, endpoint, { url: other.url });
  await other.received(4);
  expect(receiver.requests).toHaveLength(1);
  vi.advanceTimersByTime(SECOND);
});
