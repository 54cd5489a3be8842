import { batch } from "./scenarios/batch.ts";
import { drain } from "./scenarios/drain.ts";
import { fanOut } from "./scenarios/fan-out.ts";
import { https } from "./scenarios/https.ts";
import { latency } from "./scenarios/latency.ts";
import { memory } from "./scenarios/memory.ts";
import { neighbour } from "./scenarios/neighbour.ts";
import { single } from "./scenarios/single.ts";
import { slow } from "./scenarios/slow.ts";
import { stored } from "./scenarios/stored.ts";
import { wide } from "./scenarios/wide.ts";

/** In running order: those that are compared with `single` follow it closely. */
export const SCENARIOS = {
  single,
  batch,
  wide,
  latency,
  "fan-out": fanOut,
  https,
  slow,
  drain,
  neighbour,
  memory,
  stored,
};

export type ScenarioName = keyof typeof SCENARIOS;
export type FigureOf<Name extends ScenarioName> = keyof (typeof SCENARIOS)[Name]["columns"] & string;
