import type { Endpoint, Stats } from "../../../src/client/index.ts";
import type { DisabledReason } from "../../../src/rules/health.ts";
import { Badge } from "../ui/Badge.tsx";
import { Due, Time } from "../ui/Time.tsx";

type Health = Pick<Endpoint, "disabled_reason" | "failing_since">;

export const DISABLED_BECAUSE: Record<DisabledReason, { why: string; fix: string }> = {
  manual: { why: "it was turned off by hand", fix: "Re-enable it when your server is ready." },
  failing: { why: "it kept failing", fix: "Fix your server and send a test, then re-enable it." },
  gone: { why: "it answered 410 Gone", fix: "Restore the route or change the URL, then re-enable it." },
  emergency_key_rotation: {
    why: "the API key that subscribed it was stopped",
    fix: "Check that the URL is yours and rotate the signing secret before you re-enable it.",
  },
};

/** One success ends a spell of failing, yet an endpoint that fails this often is not healthy. */
const UNSTABLE_SHARE = 0.1;

/** `recent` counts its latest attempts. Without any, nothing shows that it is healthy. */
export function HealthBadge({ endpoint, recent }: { endpoint: Health; recent: Stats["totals"] | undefined }) {
  if (endpoint.disabled_reason)
    return (
      <Badge tone={endpoint.disabled_reason === "manual" ? "neutral" : "bad"} icon="pause">
        Disabled
      </Badge>
    );
  if (endpoint.failing_since) return <Badge tone="warn">Failing</Badge>;
  if (!recent)
    return (
      <Badge tone="neutral" icon="check">
        Enabled
      </Badge>
    );
  const isUnstable = recent.failed > UNSTABLE_SHARE * (recent.failed + recent.succeeded);
  return isUnstable ? (
    <Badge tone="warn" icon="info">
      Unstable
    </Badge>
  ) : (
    <Badge tone="good">Healthy</Badge>
  );
}

/** One line on what is wrong, or nothing. */
export function HealthLine({ endpoint, disablesAt }: { endpoint: Health; disablesAt?: string | null }) {
  if (endpoint.disabled_reason) return `Disabled because ${DISABLED_BECAUSE[endpoint.disabled_reason].why}.`;
  if (!endpoint.failing_since) return null;
  return (
    <>
      Began failing <Time at={endpoint.failing_since} />.
      {disablesAt && (
        <>
          {" "}
          Will be disabled <Due at={disablesAt} overdue="at its next failure" /> unless it recovers.
        </>
      )}
    </>
  );
}
