import { Link } from "@tanstack/react-router";
import type { Stats } from "../../../src/client/index.ts";
import { counted, shortUrl, unresolved } from "../data/format.ts";
import { useEndpoints } from "../data/queries.ts";
import { HealthLine } from "../endpoints/health.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Card } from "../ui/Page.tsx";

/** More would push the charts off the screen. */
const MOST_SHOWN = 4;

export function Attention({ stats }: { stats: Stats }) {
  const active = new Map(stats.endpoints.map((row) => [row.id, row]));
  // A disabled endpoint has no attempts, so in time it drops out of the stats.
  const quiet = useEndpoints().data?.filter(({ id }) => !active.has(id)) ?? [];
  const troubled = [...stats.endpoints, ...quiet].filter(({ disabled_reason: reason, failing_since }) =>
    reason ? reason !== "manual" : failing_since,
  );
  if (troubled.length === 0 && stats.unresolved === 0) return null;

  return (
    <Card
      title="Needs attention"
      isFlush
      aside={
        troubled.length > MOST_SHOWN && (
          <Link to="/endpoints">{counted(troubled.length - MOST_SHOWN, "more endpoint")}</Link>
        )
      }
    >
      <ul className="attention">
        {troubled.slice(0, MOST_SHOWN).map((endpoint) => (
          <li key={endpoint.id} className={endpoint.disabled_reason ? "bad" : "warn"}>
            <Icon name={endpoint.disabled_reason ? "pause" : "warning"} />
            <div>
              <Link to="/endpoints/$id" params={{ id: endpoint.id }} className="row-link clip">
                {shortUrl(endpoint.url)}
              </Link>
              <p className="muted">
                <HealthLine endpoint={endpoint} disablesAt={active.get(endpoint.id)?.disables_at} />
              </p>
            </div>
            <Icon name="next" />
          </li>
        ))}
        {stats.unresolved > 0 && (
          <li className="bad">
            <Icon name="cross" />
            <div>
              <Link to="/failed" className="row-link">
                {unresolved(stats.unresolved)} failed {stats.unresolved === 1 ? "delivery" : "deliveries"}
              </Link>
              <p className="muted">Nothing more is tried until you replay.</p>
            </div>
            <Icon name="next" />
          </li>
        )}
      </ul>
    </Card>
  );
}
