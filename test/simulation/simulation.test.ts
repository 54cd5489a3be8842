// The real dispatcher on several nodes, in simulated time, over a store that delays, reorders and fails.
//
// SIMULATION_SEEDS=1-5000 runs more seeds. SIMULATION_SEEDS=42 repeats one, and prints all that happened in it.

import { afterEach, expect, test, vi } from "vitest";
import { PLANTED_FAULTS } from "./planted-faults.ts";
import { simulate } from "./simulate.ts";

vi.mock("node:timers/promises", async () => ({ setTimeout: (await import("./time.ts")).sleep }));

const [FIRST = 1, LAST = FIRST] = (process.env.SIMULATION_SEEDS ?? "1-30").split("-").map(Number);

/** How many seeds a planted fault may take to show. */
const SEARCH = 300;

afterEach(() => {
  vi.restoreAllMocks();
});

test.each(Array.from({ length: LAST - FIRST + 1 }, (_, index) => FIRST + index))(
  "every promise is kept with seed %i",
  async (seed) => {
    const { violations, history } = await simulate(seed);
    if (FIRST === LAST) console.log(history.join("\n"));
    expect(violations.slice(0, 3), `Repeat this with SIMULATION_SEEDS=${seed}`).toEqual([]);
  },
);

test("a seed repeats its run exactly", async () => {
  const { history } = await simulate(1);
  expect((await simulate(2)).history).not.toEqual(history);
  expect((await simulate(1)).history).toEqual(history);
});

test.each(PLANTED_FAULTS)("the $check check notices when $fault", async ({ check, seed, plant }) => {
  plant();
  const noticed = new Set<string>();
  for (let next = seed; next < seed + SEARCH && !noticed.has(check); next++) {
    for (const violation of (await simulate(next)).violations) noticed.add(violation.check);
    // A spy remembers every call, and with it the whole run.
    vi.clearAllMocks();
  }
  expect(noticed).toContain(check);
});
