import { DATABASES } from "../databases.ts";
import { taggedEvent } from "../events.ts";
import { Load } from "../load.ts";
import { scenario } from "../scenario.ts";

/** The difference is smaller than the machine's slow spells, so the two take turns. */
const TURNS = 5;
const TURN_MS = 2000;

export const tagged = scenario({
  title: "Single publishes with and without tags",
  columns: { none: "No tags, deliveries/s", three: "Three tags, deliveries/s" },
  contenders: DATABASES,
  async measure(run) {
    const loads = {
      none: await Load.fresh(run, { secure: true }),
      three: await Load.fresh(run, { secure: true, eventOf: taggedEvent }),
    };
    const rates = { none: 0, three: 0 };
    for (let turn = 0; turn < TURNS; turn++) {
      for (const name of ["none", "three"] as const)
        rates[name] += (await loads[name].rate({ ms: run.bench.scaled(TURN_MS) })) / TURNS;
    }
    return rates;
  },
});
