import type { Bench } from "./bench.ts";
import type { ContenderName } from "./contenders.ts";
import type { Defer } from "./scope.ts";

/** One contender's turn in one round. */
export interface Run<Contender extends ContenderName = ContenderName> {
  bench: Bench;
  contender: Contender;
  round: number;
  /** Until the turn ends. */
  defer: Defer;
}

export interface Scenario<Figure extends string = string, Contender extends ContenderName = ContenderName> {
  title: string;
  /** The heading of each figure's column. */
  columns: Record<Figure, string>;
  /** Those that can take part. */
  contenders: readonly Contender[];
  /** Those that do unless others are asked for. All of them, if left out. */
  usual?: readonly Contender[];
  /** How a figure of Infinity reads, if the scenario can give one. */
  endless?: string;
  measure(run: Run<Contender>): Promise<Record<Figure, number>>;
}

export function scenario<Figure extends string, Contender extends ContenderName>(
  definition: Scenario<Figure, Contender>,
) {
  return definition;
}
