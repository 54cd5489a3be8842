import { pino } from "pino";
import { expect, test } from "vitest";
import { roundRobin } from "../../src/upkeep/round-robin.ts";

test("a job that always fails is logged once, and the others take turns to their end", async () => {
  const left = new Map([
    ["short", 1],
    ["broken", 1],
    ["long", 3],
  ]);
  const steps: string[] = [];
  const logged: unknown[] = [];
  const step = roundRobin(
    {
      failure: "It failed",
      list: async () => [...left].flatMap(([id, count]) => (count > 0 ? id : [])),
      async step(id) {
        steps.push(id);
        if (id === "broken") throw new Error("A fault");
        left.set(id, (left.get(id) ?? 0) - 1);
        return true;
      },
    },
    pino({}, { write: (line) => logged.push(JSON.parse(line)) }),
  );
  for (let turns = 0; turns < 20 && (await step()); turns++);
  expect(steps).toEqual(["long", "broken", "short", "long", "long"]);
  expect(logged).toMatchObject([{ id: "broken", msg: "It failed" }]);
});

test("a round in which no job could do anything asks for no other", async () => {
  const step = roundRobin({ failure: "", list: async () => ["a", "b"], step: async () => false }, pino());
  expect([await step(), await step()]).toEqual([true, false]);
});
