import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const SIMULATION = "test/simulation/*.test.ts";

/** They only catch a hang, so they leave room for a busy two-core machine. */
const LIMITS = {
  testTimeout: 120_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 20_000, interval: 25 } },
};

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    // Tests often wait, for a process to start or a lease to end, and others can use the core meanwhile.
    maxWorkers: availableParallelism() + 1,
    projects: [
      // Files share their processes, which saves loading and compiling Relay for each.
      {
        test: {
          ...LIMITS,
          name: "relay",
          include: ["test/**/*.test.ts"],
          exclude: [SIMULATION],
          isolate: false,
        },
      },
      // It replaces one of Node's modules.
      { test: { ...LIMITS, name: "simulation", include: [SIMULATION] } },
    ],
  },
});
