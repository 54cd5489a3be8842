import { Link } from "@tanstack/react-router";
import type { Endpoint } from "../../../src/client/index.ts";
import { useFilters } from "../data/filters.ts";
import { duration, shortUrl, successRate } from "../data/format.ts";
import { FULL_PAGE, useEndpoints, useStats } from "../data/queries.ts";
import { useSession } from "../session/session.ts";
import { Tags } from "../ui/Badge.tsx";
import { mentions, TextFilter } from "../ui/FilterControls.tsx";
import { Page } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/States.tsx";
import { Table } from "../ui/Table.tsx";
import { AddEndpointButton } from "./EndpointForm.tsx";
import { HealthBadge, HealthLine } from "./health.tsx";

export function EndpointsScreen() {
  const { account } = useSession();
  const [{ q }] = useFilters();
  const endpoints = useEndpoints();
  const stats = new Map(useStats().data?.endpoints.map((row) => [row.id, row]));
  const ratio = ({ id }: Endpoint) => successRate(stats.get(id) ?? { succeeded: 0, failed: 0 });

  return (
    <Page
      title="Endpoints"
      lead="The URLs that receive events, and how they did in the last 24 hours."
      actions={<AddEndpointButton />}
    >
      <div className="filters">
        <TextFilter label="Filter endpoints" />
      </div>
      <div className="card">
        <Loaded query={endpoints}>
          {(all) => (
            <Table
              label="Endpoints"
              rows={all.filter((it) =>
                mentions(q, it.url, it.description, it.id, it.account, ...it.event_types),
              )}
              columns={[
                { name: "Status", cell: (it) => <HealthBadge endpoint={it} recent={stats.get(it.id)} /> },
                {
                  name: "Endpoint",
                  kind: "main",
                  cell: (it) => <UrlCell endpoint={it} disablesAt={stats.get(it.id)?.disables_at} />,
                },
                !account && { name: "Account", cell: (it) => it.account },
                {
                  name: "Event types",
                  kind: "extra",
                  cell: (it) => <Tags items={it.event_types} most={2} />,
                },
                { name: "Success", kind: "number", cell: ratio },
                {
                  name: "Latency",
                  kind: "number",
                  cell: (it) => duration(stats.get(it.id)?.mean_ms ?? null),
                },
              ]}
              empty={
                q ? (
                  <Empty icon="search" title="No endpoints match" />
                ) : (
                  <Empty icon="globe" title="No endpoints yet">
                    An endpoint is a URL on your server that receives the events you choose.
                  </Empty>
                )
              }
            />
          )}
        </Loaded>
      </div>
      {!account && endpoints.data?.length === FULL_PAGE.limit && (
        <p className="hint">
          These are the newest {FULL_PAGE.limit}. Switch to an account to see all of its endpoints.
        </p>
      )}
    </Page>
  );
}

function UrlCell({ endpoint, disablesAt }: { endpoint: Endpoint; disablesAt?: string | null }) {
  return (
    <>
      <Link to="/endpoints/$id" params={{ id: endpoint.id }} className="row-link clip">
        {shortUrl(endpoint.url)}
      </Link>
      {endpoint.description && <span className="hint clip">{endpoint.description}</span>}
      <span className="hint sub">
        <HealthLine endpoint={endpoint} disablesAt={disablesAt} />
      </span>
    </>
  );
}
