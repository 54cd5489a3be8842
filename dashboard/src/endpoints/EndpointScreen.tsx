import { useQuery } from "@tanstack/react-query";
import { useParams } from "@tanstack/react-router";
import type { Endpoint } from "../../../src/client/index.ts";
import { AuditLink } from "../audit/AuditLink.tsx";
import { AuditTable } from "../audit/AuditTable.tsx";
import { AttemptsChart, LatencyChart } from "../charts/charts.tsx";
import { RangePicker } from "../charts/RangePicker.tsx";
import { useFilters } from "../data/filters.ts";
import { count, dateTime, duration, shortUrl } from "../data/format.ts";
import { LIVE_MS, useMaySend, useStats } from "../data/queries.ts";
import { NoDeliveries } from "../deliveries/DeliveriesScreen.tsx";
import { DeliveryFilters } from "../deliveries/DeliveryFilters.tsx";
import { DeliveryTable } from "../deliveries/DeliveryTable.tsx";
import { LineNotice } from "../deliveries/LineNotice.tsx";
import { PauseNotices } from "../pauses/PauseNotices.tsx";
import { useSession } from "../session/session.ts";
import { Tags } from "../ui/Badge.tsx";
import { Id } from "../ui/Copy.tsx";
import { Card, Facts, Page } from "../ui/Page.tsx";
import { Empty, existing, Loaded } from "../ui/States.tsx";
import { EndpointActions } from "./EndpointActions.tsx";
import { HealthNotice } from "./HealthNotice.tsx";
import { HealthBadge } from "./health.tsx";
import { MissedEventsButton } from "./MissedEventsButton.tsx";
import { PublicKey, SigningSecret } from "./SigningSecret.tsx";
import { TestButton } from "./TestButton.tsx";

/** More would push the deliveries too far down. */
const HISTORY_PAGE = 3;

export function EndpointScreen() {
  const { id } = useParams({ from: "/endpoints/$id" });
  const { relay, account, canWrite } = useSession();
  const maySend = useMaySend();
  const query = useQuery({
    queryKey: ["endpoint", account, id],
    queryFn: () => relay.endpoints.get(id),
    refetchInterval: LIVE_MS,
  });
  const recent = useStats("24h", id).data?.endpoints[0];
  const endpoint = existing(query);
  const canSend = endpoint !== undefined && maySend(endpoint.event_types);
  const canManage = canSend && canWrite;

  return (
    <Page
      title={endpoint ? shortUrl(endpoint.url) : "Endpoint"}
      parent={{ to: "/endpoints", name: "Endpoints" }}
      badge={endpoint && <HealthBadge endpoint={endpoint} recent={recent} />}
      lead={endpoint?.description}
      actions={
        canSend && (
          <>
            <TestButton id={id} />
            {canManage && <EndpointActions endpoint={endpoint} />}
          </>
        )
      }
    >
      <Loaded query={query}>
        {(loaded) => <Details endpoint={loaded} canSend={canSend} canManage={canManage} />}
      </Loaded>
    </Page>
  );
}

function Details({
  endpoint,
  canSend,
  canManage,
}: {
  endpoint: Endpoint;
  canSend: boolean;
  canManage: boolean;
}) {
  const { isOperator } = useSession();
  const [filters] = useFilters();
  const stats = useStats(filters.range, endpoint.id);
  const { subscriber, filter, header_names, rate_limit } = endpoint;
  const Signing = endpoint.signing === "ed25519" ? PublicKey : SigningSecret;
  return (
    <>
      <PauseNotices endpoint={endpoint} canManage={canManage} />
      <HealthNotice endpoint={endpoint} canSend={canSend} canManage={canManage} />
      {endpoint.ordered && <LineNotice endpointId={endpoint.id} />}
      <div className="split even">
        <Card title="Activity" aside={<RangePicker />}>
          <Loaded query={stats}>
            {(loaded) => (
              <>
                <h3>
                  Attempts
                  {loaded.totals.mean_ms !== null &&
                    ` · ${count(loaded.totals.succeeded)} succeeded, ${count(loaded.totals.failed)} failed`}
                </h3>
                <AttemptsChart stats={loaded} height={120} />
                <h3>
                  Latency
                  {loaded.totals.mean_ms !== null && ` · ${duration(loaded.totals.mean_ms)} on average`}
                </h3>
                <LatencyChart stats={loaded} height={120} />
              </>
            )}
          </Loaded>
        </Card>
        <div className="stack">
          <Card title="Details">
            <Facts
              facts={{
                URL: <Id id={endpoint.url} what="URL" />,
                Id: <Id id={endpoint.id} what="endpoint id" />,
                "Event types": <Tags items={endpoint.event_types} />,
                Filter: filter && <code>{filter.text}</code>,
                Headers: header_names.length > 0 && <Tags items={header_names} />,
                Signing: endpoint.signing === "ed25519" && "Ed25519",
                Account: isOperator && endpoint.account,
                Profile: isOperator && endpoint.profile,
                "External id": endpoint.external_id,
                Subscriber:
                  subscriber && `${subscriber.type === "member" ? "Member" : "API key"} ${subscriber.id}`,
                Concurrency: endpoint.ordered
                  ? "One at a time, in order"
                  : `Up to ${endpoint.max_concurrency} at once`,
                "Rate limit": rate_limit && `Up to ${count(rate_limit)} a second`,
                Created: dateTime(endpoint.created_at),
              }}
            />
            {endpoint.restricted && (
              <p className="hint">
                The rest of its URL, its responses and any filter are hidden, because it receives events that
                you cannot see.
              </p>
            )}
          </Card>
          {canManage && <Signing endpoint={endpoint} />}
        </div>
      </div>
      <Card
        title="History"
        aside={<AuditLink targetId={endpoint.id}>Open in the audit log</AuditLink>}
        isFlush
      >
        <AuditTable
          label="History"
          query={{ target_id: endpoint.id, limit: HISTORY_PAGE }}
          isHistory
          empty={<Empty icon="list" title="No changes on record" />}
        />
      </Card>
      <div className="section-head">
        <h2 className="section-title">Deliveries</h2>
        {canSend && endpoint.status === "enabled" && <MissedEventsButton id={endpoint.id} />}
      </div>
      <DeliveryFilters without="endpoint" />
      <div className="card">
        <DeliveryTable
          filters={filters}
          fixed={{ endpoint_id: endpoint.id }}
          empty={<NoDeliveries filters={filters} />}
        />
      </div>
    </>
  );
}
