import { DATABASES } from "../databases.ts";
import { besideNoise, FULL_BACKLOG } from "../noise.ts";
import { scenario } from "../scenario.ts";

export const memory = scenario({
  title: "Peak resident memory with 1,000 hanging endpoints",
  columns: { full: "A million due, MB", tenth: "100,000 due, MB" },
  contenders: DATABASES,
  async measure(run) {
    const full = await besideNoise(run, FULL_BACKLOG);
    const tenth = await besideNoise(run, FULL_BACKLOG / 10);
    return { full: full.megabytes, tenth: tenth.megabytes };
  },
});
