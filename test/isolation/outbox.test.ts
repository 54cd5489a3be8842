// How often, and how much at a time, the outbox is read. Storage is a list here, so that each look can be counted.

import { setImmediate } from "node:timers/promises";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import type { Engine } from "../../src/engine/engine.ts";
import { Outbox } from "../../src/engine/outbox.ts";
import { Duty } from "../../src/runtime/duty.ts";
import type { NewEvent } from "../../src/store/tables.ts";
import { drainOutbox } from "../../src/upkeep/outbox.ts";
import { times } from "../api/helpers.ts";
import { TestClock } from "../support/clock.ts";

const rowOf = (account: string, n: number) => ({ account, id: `evt_${1e6 + n}`, size: 1 });

function outboxOf(rows: ReturnType<typeof rowOf>[], hold?: Promise<void>) {
  const seen = { looks: 0, published: [] as string[] };
  const engine = {
    as: () => engine,
    async peekOutbox(where: { after: string } | { of: string }, limit: number) {
      seen.looks++;
      return rows
        .filter(({ account }) => ("of" in where ? account === where.of : account > where.after))
        .slice(0, limit);
    },
    readOutbox: async (ids: string[]) => {
      const asked = new Set(ids);
      return rows.filter(({ id }) => asked.has(id));
    },
  };
  const outbox = new Outbox(engine as unknown as Engine, async (events: NewEvent[]) => {
    seen.published.push(...events.map(({ id }) => id));
    await hold;
    rows.splice(0, rows.length, ...rows.filter((row) => !events.some(({ id }) => id === row.id)));
  });
  return { outbox, seen };
}

test("a thousand publishes that wait for one account's events share a drain", async () => {
  const rows = times(300, (n) => rowOf("acme", n));
  const ids = rows.map(({ id }) => id);
  const { outbox, seen } = outboxOf(rows);
  await Promise.all(times(1000, (n) => outbox.drain("acme", ids[n % 300] as string)));
  expect(seen).toEqual({ looks: 3, published: ids });
});

test("slices of tiny events that wait for their plans are bounded too", async () => {
  const rows = times(20_000, (n) => rowOf(`account ${1000 + Math.floor(n / 250)}`, n));
  const { outbox, seen } = outboxOf(rows, new Promise(() => {}));
  while (!(await outbox.look()).isAtEnd);
  await setImmediate();
  expect(seen.published.length).toBeGreaterThan(1000);
  expect(seen.published.length).toBeLessThan(10_000);
});

test("the outbox is looked at every 25 ms for a second after an event, and otherwise every 200 ms", async () => {
  const services = { clock: new TestClock(), log: pino({ level: "silent" }) };
  const rows: ReturnType<typeof rowOf>[] = [];
  const { outbox, seen } = outboxOf(rows);
  const duty = new Duty(drainOutbox(services, outbox), services).start();
  onTestFinished(() => duty.stop());
  async function looksWithin(ms: number) {
    await setImmediate();
    seen.looks = 0;
    for (let passed = 0; passed < ms; passed += 5) {
      services.clock.advance(5);
      await setImmediate();
    }
    return seen.looks;
  }

  expect(await looksWithin(1000)).toBe(5);
  rows.push(rowOf("acme", 0));
  await looksWithin(200);
  expect([seen.published.length, await looksWithin(1000), await looksWithin(1000)]).toEqual([1, 40, 5]);
});
