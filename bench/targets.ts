import type { ContenderName } from "./contenders.ts";
import type { DatabaseName } from "./databases.ts";
import type { Results } from "./results.ts";

export interface Target {
  measure: string;
  goal: string;
  /** Undefined if a figure that it needs was not measured. */
  judge(results: Results, database: DatabaseName): { figure: string; met: boolean } | undefined;
}

type Ratio = (results: Results, database: DatabaseName) => number;

function bounded(bound: "at least" | "at most", limit: number, measure: string, ratioOf: Ratio): Target {
  return {
    measure,
    goal: `${bound} ${limit} ×`,
    judge(results, database) {
      const ratio = ratioOf(results, database);
      if (Number.isNaN(ratio)) return undefined;
      return { figure: `${ratio.toFixed(2)} ×`, met: bound === "at least" ? ratio >= limit : ratio <= limit };
    },
  };
}

const singleAgainst =
  (other: ContenderName): Ratio =>
  (results, database) =>
    results.median("single", "rate", database) / results.median("single", "rate", other);

const againstSingle =
  (scenario: "batch" | "wide"): Ratio =>
  (results, database) =>
    results.median(scenario, "rate", database) / results.median("single", "rate", database);

export const TARGETS: Target[] = [
  bounded("at least", 0.6, "Single publishes, against the forwarder", singleAgainst("forwarder")),
  bounded("at least", 1.2, "Single publishes, against BullMQ", singleAgainst("bullmq")),
  bounded("at least", 4, "Single publishes, against graphile-worker", singleAgainst("graphile-worker")),
  bounded("at least", 1.5, "Batches of 100, against single publishes", againstSingle("batch")),
  bounded("at least", 0.5, "10,000 endpoints, against 100", againstSingle("wide")),
  bounded(
    "at most",
    1,
    "p99 at 500 a second, against BullMQ",
    (results, database) =>
      results.median("latency", "p99", database) / results.median("latency", "p99", "bullmq"),
  ),
  {
    measure: "p99 beside a noisy neighbour, against quiet",
    goal: "at most 2 ×, or 10 ms above",
    judge(results, database) {
      const quiet = results.median("neighbour", "quiet", database);
      const noisy = results.median("neighbour", "noisy", database);
      if (Number.isNaN(noisy)) return undefined;
      const figure = `${(noisy / quiet).toFixed(2)} × (${noisy < quiet ? "" : "+"}${(noisy - quiet).toFixed(1)} ms)`;
      return { figure, met: noisy <= Math.max(2 * quiet, quiet + 10) };
    },
  },
  {
    measure: "Memory with a million due",
    goal: "under 400 MB",
    judge(results, database) {
      const megabytes = results.median("memory", "full", database);
      if (Number.isNaN(megabytes)) return undefined;
      return { figure: `${Math.round(megabytes)} MB`, met: megabytes < 400 };
    },
  },
  bounded(
    "at most",
    1.25,
    "Memory with a million due, against a tenth",
    (results, database) =>
      results.median("memory", "full", database) / results.median("memory", "tenth", database),
  ),
  bounded(
    "at least",
    0.8,
    "3 million stored and purging, against 300,000",
    (results, database) =>
      results.median("stored", "large", database) / results.median("stored", "small", database),
  ),
];
