import { Command, InvalidArgumentError, Option } from "commander";
import { Bench } from "./bench.ts";
import { CONTENDERS, type ContenderName } from "./contenders.ts";
import { preamble, rounded, scenarioTable, targetsTable } from "./report.ts";
import { Results } from "./results.ts";
import { hasRedis } from "./rival-setup.ts";
import type { Scenario } from "./scenario.ts";
import { ISOLATION_NAMES, SCENARIOS, type ScenarioName, USUAL_NAMES } from "./scenarios.ts";
import { scoped } from "./scope.ts";

// /tmp is often in memory, where flushing would cost nothing.
process.env.TMPDIR ??= "/var/tmp";
// Exiting, unlike dying of the signal, stops the servers and removes their data.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
// Each seed waits for the exit to remove its folder, and there are more seeds than Node expects listeners.
process.setMaxListeners(100);

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

function fraction(text: string): number {
  const value = Number(text);
  if (!(value >= 0.01 && value <= 1)) throw new InvalidArgumentError("Give a number from 0.01 to 1.");
  return value;
}

const names = [...Object.keys(SCENARIOS), "isolation"];
const options = new Command("npm run bench --")
  .description("Measures Relay beside its alternatives. Data goes under TMPDIR, by default /var/tmp.")
  .addOption(
    new Option("--scenarios <names...>", "what to measure")
      .choices(names)
      .default(USUAL_NAMES, "all but disk"),
  )
  .addOption(new Option("--contenders <names...>", "who takes part, wherever able").choices(CONTENDERS))
  .option("--rounds <count>", "runs of each contender in each scenario", count, 3)
  .option("--scale <fraction>", "shrink sizes and times, for a smoke run", fraction, 1)
  .option("--cpu-profile <folder>", "write a .cpuprofile for each of Relay's threads; slows it")
  .parse()
  .opts<{
    scenarios: (ScenarioName | "isolation")[];
    contenders?: ContenderName[];
    rounds: number;
    scale: number;
    cpuProfile?: string;
  }>();

console.log(preamble(options));
const wanted = new Set(options.contenders ?? CONTENDERS);
if (wanted.has("bullmq") && !hasRedis()) {
  wanted.delete("bullmq");
  console.log("BullMQ is skipped: redis-server is not installed.");
}

const results = new Results();
await scoped(async (defer) => {
  const bench = new Bench(options, defer);
  const chosen = options.scenarios.flatMap((name) => (name === "isolation" ? ISOLATION_NAMES : name));
  for (const name of new Set(chosen)) await runScenario(bench, name);
  console.log(targetsTable(results, options));
});

async function runScenario(bench: Bench, name: ScenarioName): Promise<void> {
  const scenario: Scenario = SCENARIOS[name];
  const eligible = options.contenders ? scenario.contenders : (scenario.usual ?? scenario.contenders);
  const contenders = eligible.filter((contender) => wanted.has(contender));
  if (contenders.length === 0) return console.log(`\nSkipped ${name}: none of the contenders can take part.`);

  // Contenders take turns, so that a slow spell of the machine falls on all of them.
  for (let round = 1; round <= options.rounds; round++) {
    for (const contender of contenders) {
      const turn = `${name}, round ${round}, ${contender}`;
      const figures = await scoped((defer) => scenario.measure({ bench, contender, round, defer })).catch(
        (cause) => {
          throw new Error(`${turn} failed`, { cause });
        },
      );
      results.add(name, contender, figures);
      const shown = Object.entries(figures).map(
        ([figure, value]) => `${figure} ${rounded(value, scenario.endless)}`,
      );
      console.error(`${Math.round(process.uptime())} s: ${turn}: ${shown.join(", ")}`);
    }
  }
  console.log(scenarioTable(name, contenders, results));
}
