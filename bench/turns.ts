import type { Bench } from "./bench.ts";
import type { Load } from "./load.ts";

const TURNS = 5;
const TURN_MS = 2000;

/** For loads that differ by less than the machine's slow spells do. Returns each one's mean rate. */
export async function ratesInTurns<Name extends string>(bench: Bench, loads: Record<Name, Load>) {
  const names = Object.keys(loads) as Name[];
  const rates = Object.fromEntries(names.map((name) => [name, 0])) as Record<Name, number>;
  for (let turn = 0; turn < TURNS; turn++) {
    for (const name of names) rates[name] += (await loads[name].rate({ ms: bench.scaled(TURN_MS) })) / TURNS;
  }
  return rates;
}
