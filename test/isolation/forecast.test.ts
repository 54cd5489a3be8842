import { expect, test } from "vitest";
import { Forecast } from "../../src/engine/forecast.ts";
import { times } from "../api/helpers.ts";

const EVENT = { account: "acme", type: "a" };

function after(endpoints: number, more = {}): Forecast {
  const forecast = new Forecast();
  forecast.learn(EVENT, {
    endpoints: [],
    places: new Uint16Array(endpoints),
    isFiltered: false,
    violation: undefined,
    ...more,
  });
  return forecast;
}

test("a request is planned first if its events together go to many endpoints", () => {
  const needs = (endpoints: number, events: number) => after(endpoints).needsPlan(times(events, () => EVENT));
  expect([needs(101, 1), needs(102, 1)]).toEqual([false, true]);
  expect([needs(1, 1000), needs(3, 50), needs(3, 51)]).toEqual([false, false, true]);
});

test("and if its last event met a filter or an enforced schema", () => {
  expect(after(1, { isFiltered: true }).needsPlan([EVENT])).toBe(true);
  expect(after(1, { violation: null }).needsPlan([EVENT])).toBe(true);
});

test("one account's burst of new types is planned, and not another account's new type", () => {
  const forecast = new Forecast();
  const guesses = Array.from({ length: 12 }, (_, n) =>
    forecast.needsPlan([{ account: "acme", type: `t${n}` }]),
  );
  expect(guesses).toEqual([...Array(10).fill(false), true, true]);
  expect(forecast.needsPlan([{ account: "other", type: "t0" }])).toBe(false);
});

test("a batch of many types is planned, however narrow each has been", () => {
  const forecast = new Forecast();
  const events = times(11, (n) => ({ account: "acme", type: `t${n}` }));
  for (const event of events)
    forecast.learn(event, {
      endpoints: [],
      places: new Uint16Array(),
      isFiltered: false,
      violation: undefined,
    });
  expect([forecast.needsPlan(events.slice(1)), forecast.needsPlan(events)]).toEqual([false, true]);
});
