import { Command, InvalidArgumentError, Option } from "commander";
import { CONTENDERS, type ContenderName } from "./contenders.ts";
import { report } from "./report.ts";
import { measureThroughput } from "./throughput.ts";

// /tmp is often in memory, where flushing would cost nothing.
process.env.TMPDIR ??= "/var/tmp";

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above zero.");
  return Number(text);
}

const names = Object.keys(CONTENDERS);
const options = new Command("npm run bench --")
  .description("End-to-end deliveries a second. Data goes under TMPDIR, by default /var/tmp.")
  .addOption(new Option("--contenders <names...>", "what to measure").choices(names).default(names))
  .option("--rounds <count>", "runs of each contender", count, 3)
  .option("--events <count>", "events measured in a run", count, 50_000)
  .option("--cpu-profile <folder>", "write a .cpuprofile for each of Relay's threads; slows it")
  .parse()
  .opts<{ contenders: ContenderName[]; rounds: number; events: number; cpuProfile?: string }>();

// Contenders take turns, so that a slow spell of the machine falls on all of them.
const rates = new Map(options.contenders.map((name) => [name, [] as number[]]));
for (let round = 1; round <= options.rounds; round++) {
  for (const [name, runs] of rates) {
    const system = await CONTENDERS[name](options);
    const rate = await measureThroughput(system, options.events).finally(system.stop);
    runs.push(rate);
    console.error(`round ${round}: ${name} ${Math.round(rate)}/s`);
  }
}
console.log(report(rates, options.events));
