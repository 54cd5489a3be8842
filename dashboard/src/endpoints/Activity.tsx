import type { Endpoint } from "../../../src/client/index.ts";
import { AttemptsChart, LatencyChart } from "../charts/charts.tsx";
import { RangePicker } from "../charts/RangePicker.tsx";
import { useFilters } from "../data/filters.ts";
import { count, duration } from "../data/format.ts";
import { useStats, type ZonedStats } from "../data/queries.ts";
import { Card } from "../ui/Page.tsx";
import { Loaded } from "../ui/States.tsx";

export function Activity({ endpoint }: { endpoint: Endpoint }) {
  const [{ range }] = useFilters();
  const Charts = endpoint.kind === "poll" ? Acknowledgements : Attempts;
  return (
    <Card title="Activity" aside={<RangePicker />}>
      <Loaded query={useStats(range, endpoint.id)}>{(stats) => <Charts stats={stats} />}</Loaded>
    </Card>
  );
}

function Attempts({ stats }: { stats: ZonedStats }) {
  const { succeeded, failed, mean_ms } = stats.totals;
  return (
    <>
      <h3>Attempts{mean_ms !== null && ` · ${count(succeeded)} succeeded, ${count(failed)} failed`}</h3>
      <AttemptsChart stats={stats} height={120} />
      <h3>Latency{mean_ms !== null && ` · ${duration(mean_ms)} on average`}</h3>
      <LatencyChart stats={stats} height={120} />
    </>
  );
}

/** Stats count an acknowledgement as an attempt that succeeded and took no time. */
function Acknowledgements({ stats }: { stats: ZonedStats }) {
  return (
    <>
      <h3>Deliveries · {count(stats.totals.succeeded)} acknowledged</h3>
      <AttemptsChart stats={stats} height={120} isPolled />
    </>
  );
}
