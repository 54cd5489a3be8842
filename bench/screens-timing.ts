import { setTimeout as pause } from "node:timers/promises";
import type { ScreenRequest } from "./screens-requests.ts";

export interface Timing {
  name: string;
  /** Medians in milliseconds, and the rows in the answer. */
  small: Measure;
  large: Measure;
  ratio: number;
}

type Measure = { ms: number; rows: number };

/** Odd, so that the median is one of them. */
export const RUNS = 5;

/** The two sizes take turns, so that a slow spell of the machine falls on both. */
export async function compare(smaller: ScreenRequest[], larger: ScreenRequest[]): Promise<Timing[]> {
  const timings: Timing[] = [];
  for (const [index, request] of smaller.entries()) {
    const twin = larger[index] as ScreenRequest;
    const runs: [Measure, Measure][] = [];
    // The first run only warms the caches.
    for (let run = 0; run <= RUNS; run++) runs.push([await time(request), await time(twin)]);
    const median = (side: 0 | 1) =>
      runs
        .slice(1)
        .map((pair) => pair[side])
        .sort((a, b) => a.ms - b.ms)[(RUNS - 1) / 2] as Measure;
    const [small, large] = [median(0), median(1)];
    timings.push({ name: request.name, small, large, ratio: large.ms / small.ms });
  }
  return timings;
}

async function time(request: ScreenRequest): Promise<Measure> {
  const { url, headers, change } = request;
  const send = (body?: object) => fetch(url, { headers, method: change?.method, body: JSON.stringify(body) });
  if (change) await (await send(change.undo)).text();
  const start = performance.now();
  const response = await send(change?.body);
  const text = await response.text();
  const ms = performance.now() - start;
  // A member's key is held to 200 requests a second, and has a new burst a moment later.
  if (response.status === 429) return pause(250).then(() => time(request));
  if (!response.ok) throw new Error(`${request.name} answered ${response.status}: ${text}`);
  const { data } = JSON.parse(text);
  return { ms, rows: Array.isArray(data) ? data.length : 1 };
}

/** A Markdown table, worst ratio first, and a summary. */
export function report(timings: Timing[], sizes: number[]): string {
  const sorted = timings.toSorted((a, b) => b.ratio - a.ratio);
  const cell = ({ ms, rows }: Measure) => `${ms.toFixed(1)} (${rows})`;
  const over = sorted.filter(({ ratio }) => ratio > 2).length;
  const slowest = Math.max(...timings.map(({ large }) => large.ms));
  return [
    `| Request | ${sizes.map((size) => `ms (rows) at ${size.toLocaleString("en-US")}`).join(" | ")} | Ratio |`,
    "|---|---|---|---|",
    ...sorted.map(
      ({ name, small, large, ratio }) =>
        `| ${name} | ${cell(small)} | ${cell(large)} | ${ratio.toFixed(2)} |`,
    ),
    "",
    `${over} of ${sorted.length} requests take more than twice as long. The median ratio is ${sorted[sorted.length >> 1]?.ratio.toFixed(2)}, and the slowest request takes ${slowest.toFixed(0)} ms.`,
  ].join("\n");
}
