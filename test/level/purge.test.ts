import { expect, test } from "vitest";
import { DAY } from "../../src/rules/duration.ts";
import { purges } from "../../src/upkeep/purge.ts";
import { TestClock } from "../support/clock.ts";

test.each(["events", "deliveries"] as const)(
  "the purge of %s gains on any rate of writing, with one turn for each",
  async (table) => {
    for (const writtenPerTurn of [0, 100, 4000]) {
      const activity = { rowsWritten: { events: 0, deliveries: 0 } };
      let expired = 10_000;
      const purgeSlice = async (_cutoff: number, _after: string, rows: number) => {
        if (expired === 0) return undefined;
        expired = Math.max(0, expired - rows);
        return "a place";
      };
      const nothing = async () => false;
      const engine = {
        purgeEvents: purgeSlice,
        purgeDeliveries: purgeSlice,
        purgeRecords: nothing,
        eraseDeletedEndpoints: nothing,
      };
      const services = {
        engine,
        activity,
        clock: new TestClock(),
        clockCheck: { isRight: async () => true },
      };
      const duty = purges(services, { retentionMs: DAY, auditRetentionMs: DAY }).find(
        ({ name }) => name === `purge ${table}`,
      );

      for (let turn = 0; turn < 40; turn++) {
        expect(await duty?.step(() => {})).toBe(true);
        if (expired === 0) break;
        // Under a steady load, rows expire as fast as they are written.
        activity.rowsWritten[table] += writtenPerTurn;
        expired += writtenPerTurn;
      }
      expect(expired).toBe(0);
    }
  },
);
