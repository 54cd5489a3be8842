import type { STATS_ROUTES } from "../contract/stats.ts";
import { stepsOf, UTC } from "../rules/chart-steps.ts";
import { shownDisablesAt } from "../rules/health.ts";
import { LIMITS } from "../rules/limits.ts";
import { reads } from "../rules/modules.ts";
import { resolveProfile } from "../rules/profiles.ts";
import { notFound } from "../rules/refusal.ts";
import { endpointIds } from "../store/queue/lanes.ts";
import type { RollupSums } from "../store/tables.ts";
import { sightOf } from "./gate.ts";
import type { Context, Handlers } from "./handler.ts";
import { showPauses } from "./pauses.ts";

const WORST_ACROSS_ACCOUNTS = 20;

/** These are enough unless the duty is behind, and then a request should not do its work. */
const MOST_FOLDS = 4;

export const statsHandlers: Handlers<typeof STATS_ROUTES> = {
  async "GET /public/v1/stats"(context, { query: { range, time_zone = UTC, endpoint_id: endpointId } }) {
    const { engine, view, now } = context;
    const endpoint = endpointId === undefined ? undefined : await engine.findEndpoint(view, endpointId);
    if (endpointId !== undefined && !endpoint) throw notFound("endpoint", "endpoint_id");
    await foldLatest(context);

    const steps = stepsOf(range, time_zone, now, view.keptSince);
    const account = endpoint?.account ?? view.account;
    const mostEndpoints = account === null ? WORST_ACROSS_ACCOUNTS : LIMITS.endpointsPerAccount;
    const stats = await engine.readStats({ ...view, account }, { ...steps, endpointId, mostEndpoints, now });
    const head = endpoint?.ordered ? await engine.headOfLine(endpoint.id) : undefined;
    const profiles = await engine.readProfiles();
    const sight = await sightOf(context, endpointIds(stats.endpoints));
    const pausesOf = await showPauses(
      context,
      stats.endpoints.filter((row) => row.failing_since !== null),
    );

    return {
      ...stats,
      step_ms: steps.stepMs,
      head_delivery_id: head && reads(view.modules, head.module) ? head.id : null,
      totals: countsOf(stats.series.flat()),
      series: steps.starts.map((at, index) => ({ at, ...countsOf(stats.series[index] ?? []) })),
      endpoints: stats.endpoints.map((row) => {
        const profile = resolveProfile(row.profile, profiles);
        const disables_at = shownDisablesAt(row, profile, pausesOf(row).pauses);
        const id = row.endpoint_id;
        return { ...row, ...countsOf([row]), id, url: sight.url(id, row.url) || null, disables_at };
      }),
    };
  },

  async "GET /public/v1/stats/endpoints"(context, { query: { range, ids } }) {
    const { engine, view, now } = context;
    await foldLatest(context);
    const request = { ...stepsOf(range, UTC, now, view.keptSince), endpointIds: ids, now };
    const rows = await engine.readEndpointSums(view, request, ids.length);
    return { data: rows.map((row) => ({ id: row.endpoint_id, ...countsOf([row]) })) };
  },
};

async function foldLatest({ engine }: Context): Promise<void> {
  for (let folds = 0; folds < MOST_FOLDS && (await engine.foldTallies()); folds++);
}

function countsOf(rows: RollupSums[]) {
  const sum = (field: keyof RollupSums) => rows.reduce((total, row) => total + row[field], 0);
  const [succeeded, failed] = [sum("succeeded"), sum("failed")];
  if (succeeded + failed === 0) return { succeeded, failed, mean_ms: null, max_ms: null };
  const mean_ms = Math.round(sum("total_ms") / (succeeded + failed));
  return { succeeded, failed, mean_ms, max_ms: Math.max(...rows.map((row) => row.max_ms)) };
}
