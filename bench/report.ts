import os from "node:os";
import type { ContenderName } from "./contenders.ts";
import { DATABASES } from "./databases.ts";
import type { Results } from "./results.ts";
import type { Scenario } from "./scenario.ts";
import { SCENARIOS, type ScenarioName } from "./scenarios.ts";
import { median } from "./statistics.ts";
import { TARGETS } from "./targets.ts";

const NAMES: Record<ContenderName, string> = {
  forwarder: "Forwarder",
  sqlite: "Relay on SQLite",
  postgres: "Relay on PostgreSQL",
  bullmq: "BullMQ",
  "graphile-worker": "graphile-worker",
};

export function preamble({ rounds, scale }: { rounds: number; scale: number }): string {
  return [
    `Medians of ${rounds}, with each round in brackets. Default durability.`,
    `Every process shares ${os.availableParallelism()} cores (${os.cpus()[0]?.model}, ${os.arch()}) and ${Math.round(os.totalmem() / 2 ** 30)} GiB; ${os.type()}, Node.js ${process.version}.`,
    ...(scale === 1 ? [] : [`**Sizes are ${scale} of those named, so no target is judged.**`]),
  ].join("\n");
}

export function scenarioTable(name: ScenarioName, contenders: ContenderName[], results: Results): string {
  const { title, columns, endless }: Scenario = SCENARIOS[name];
  const shown = (value: number) => rounded(value, endless);
  const rows = contenders.map((contender) => [
    NAMES[contender],
    ...Object.keys(columns).map((figure) => {
      const values = results.values(name, figure, contender);
      return `${shown(median(values))} (${values.map(shown).join(" / ")})`;
    }),
  ]);
  return section(title, ["Contender", ...Object.values(columns)], rows);
}

export function targetsTable(results: Results, { scale }: { scale: number }): string {
  const rows = TARGETS.map(({ measure, goal, only, judge }) => [
    measure,
    goal,
    ...DATABASES.map((database) => {
      if (only && only !== database) return "does not apply";
      const verdict = judge(results, database);
      if (!verdict) return "not measured";
      return scale === 1 ? `${verdict.figure}, ${verdict.met ? "met" : "**missed**"}` : verdict.figure;
    }),
  ]);
  return section("Targets", ["Measure", "Target", ...DATABASES.map((database) => NAMES[database])], rows);
}

export function rounded(value: number, endless?: string): string {
  if (endless && value === Infinity) return endless;
  return value.toLocaleString("en-US", { maximumFractionDigits: value < 100 ? 1 : 0 });
}

function section(title: string, header: string[], rows: string[][]): string {
  const lines = [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return `\n### ${title}\n\n${lines.join("\n")}`;
}
