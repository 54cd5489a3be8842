import { expect, test } from "vitest";
import { Pace } from "../../src/dispatch/pace.ts";
import type { Target } from "../../src/engine/read-lanes.ts";
import type { Outcome } from "../../src/rules/outcome.ts";

const PLAIN = { max_concurrency: 8, ordered: false, rate_limit: null };
const ANSWER = { error: null, duration_ms: 3 } as Outcome;
const TIMEOUT = { error: "timeout", duration_ms: 15_000 } as Outcome;
const START = 1_000_000;

/** How many attempts may be on the wire together. */
function width(pace: Pace, limits = PLAIN): number {
  let count = 0;
  for (; pace.allows(limits, START); count++) pace.begin("dlv");
  for (let left = count; left > 0; left--) pace.end("dlv", undefined, limits, START);
  return count;
}

/** Starts what it may for a second, looking every `stepMs`. Returns the times, from 0. */
function starts(rate_limit: number, stepMs: number): number[] {
  const [pace, limits] = [new Pace(), { ...PLAIN, rate_limit }];
  const times: number[] = [];
  for (let time = 0; time < 1000; time += stepMs) {
    while (pace.allows(limits, START + time)) {
      pace.begin("dlv");
      pace.send("dlv", limits, START + time);
      pace.end("dlv", ANSWER, limits, START);
      times.push(time);
    }
  }
  return times;
}

test("allows max_concurrency at once, or one if ordered", () => {
  expect([width(new Pace()), width(new Pace(), { ...PLAIN, ordered: true })]).toEqual([8, 1]);
});

test("halves at each timeout down to one, and wins a slot back at each answer", () => {
  const pace = new Pace();
  const widths = [TIMEOUT, TIMEOUT, TIMEOUT, TIMEOUT, ANSWER, ANSWER].map((outcome) => {
    pace.begin("dlv");
    pace.end("dlv", outcome, PLAIN, START);
    return width(pace);
  });
  expect(widths).toEqual([4, 2, 1, 1, 2, 3]);
});

test("spaces starts evenly, making up for a late timer but not for a stall", () => {
  expect(starts(4, 1)).toEqual([0, 250, 500, 750]);
  expect(starts(2.5, 1)).toEqual([0, 400, 800]);
  expect(starts(500, 3)).toHaveLength(500);
  expect(starts(10, 450)).toEqual([0, 450, 900]);
});

test("under a rate limit, starts nothing while another start is still reading its payload", () => {
  const [pace, limits] = [new Pace(), { ...PLAIN, rate_limit: 10 }];
  pace.begin("first");
  pace.send("first", limits, START);
  pace.begin("second");
  pace.end("first", ANSWER, limits, START);
  expect(pace.allows(limits, START + 500)).toBe(false);
  pace.end("second", undefined, limits, START);
  expect(pace.allows(limits, START + 500)).toBe(true);
});

test("expects an answer to one fresh delivery at a healthy endpoint, then goes by the last attempt", () => {
  const pace = new Pace();
  const [healthy, failing] = [{ failing_since: null } as Target, { failing_since: START } as Target];
  expect(pace.isLikelyToAnswer(healthy, 0)).toBe(true);
  expect([pace.isLikelyToAnswer(failing, 0), pace.isLikelyToAnswer(healthy, 1000)]).toEqual([false, false]);
  pace.begin("first");
  expect(pace.isLikelyToAnswer(healthy, 0)).toBe(false);
  pace.end("first", ANSWER, PLAIN, START);
  expect(pace.isLikelyToAnswer(failing, 1000)).toBe(true);
  pace.begin("second");
  pace.end("second", TIMEOUT, PLAIN, START);
  expect(pace.isLikelyToAnswer(healthy, 0)).toBe(false);
});

test.each([502, 503, 504])("a %i halves the allowance, and a 500 does not", (status) => {
  const pace = new Pace();
  const after = (response_status_code: number) => {
    pace.begin("dlv");
    pace.end("dlv", { ...ANSWER, response_status_code }, PLAIN, START);
    return width(pace);
  };
  expect([after(500), after(status), after(status), after(200)]).toEqual([8, 4, 2, 3]);
});

test("under a rate limit nothing starts while a request waits for its connection, nor too soon after it", () => {
  const [pace, limits] = [new Pace(), { ...PLAIN, rate_limit: 10 }];
  pace.begin("dlv");
  pace.send("dlv", limits, START);
  pace.delay("dlv");
  expect(pace.allows(limits, START + 500)).toBe(false);
  pace.sendLate("dlv", 10, START + 500);
  expect([pace.allows(limits, START + 599), pace.allows(limits, START + 600)]).toEqual([false, true]);
});
