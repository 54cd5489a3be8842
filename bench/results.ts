import type { ContenderName } from "./contenders.ts";
import type { FigureOf, ScenarioName } from "./scenarios.ts";
import { median } from "./statistics.ts";

export class Results {
  readonly #runs: { scenario: ScenarioName; contender: ContenderName; figures: Record<string, number> }[] =
    [];

  add(scenario: ScenarioName, contender: ContenderName, figures: Record<string, number>): void {
    this.#runs.push({ scenario, contender, figures });
  }

  /** One value for each round. */
  values(scenario: ScenarioName, figure: string, contender: ContenderName): number[] {
    return this.#runs
      .filter((run) => run.scenario === scenario && run.contender === contender)
      .flatMap((run) => run.figures[figure] ?? []);
  }

  /** NaN if it was not measured. */
  median<Name extends ScenarioName>(
    scenario: Name,
    figure: FigureOf<Name>,
    contender: ContenderName,
  ): number {
    return median(this.values(scenario, figure, contender));
  }
}
