import type { Endpoint, Stats } from "../../../src/client/index.ts";
import type { DisabledReason } from "../../../src/rules/health.ts";
import { count, duration, successRate } from "../data/format.ts";
import { isPaused } from "../pauses/pauses.ts";
import { Badge } from "../ui/Badge.tsx";
import { Due, Time } from "../ui/Time.tsx";

type Withheld = NonNullable<Endpoint["withheld"]>;

export const DISABLED_BECAUSE: Record<DisabledReason, { why: string; fix: string }> = {
  manual: { why: "it was turned off by hand", fix: "Re-enable it when your server is ready." },
  failing: { why: "it kept failing", fix: "Fix your server and send a test, then re-enable it." },
  gone: { why: "it answered 410 Gone", fix: "Restore the route or change the URL, then re-enable it." },
  emergency_key_rotation: {
    why: "the API key that subscribed it was stopped",
    fix: "Check that the URL is yours and rotate the signing secret before you re-enable it.",
  },
};

/** A poll endpoint has no server or URL to put right. */
const POLLED_DISABLED_BECAUSE: typeof DISABLED_BECAUSE = {
  ...DISABLED_BECAUSE,
  manual: { ...DISABLED_BECAUSE.manual, fix: "Re-enable it when your program is ready." },
  failing: { why: "nobody acknowledged its deliveries", fix: "Re-enable it, then start your program." },
  emergency_key_rotation: {
    ...DISABLED_BECAUSE.emergency_key_rotation,
    fix: "Rotate its secret, and stop the old one at once, before you re-enable it.",
  },
};

export const disabledBecause = ({ kind }: Endpoint, reason: DisabledReason) =>
  (kind === "poll" ? POLLED_DISABLED_BECAUSE : DISABLED_BECAUSE)[reason];

const WITHHELD_BECAUSE: Record<Withheld["reason"], string> = {
  plan_without_api: "the account's plan has no API",
  member_removed: "the member who subscribed it was removed",
  key_revoked: "the API key that subscribed it was revoked",
  modules_missing: "its subscriber does not read",
};

/** Whether its subscriber keeps events from it, which someone with access can put right. */
export const lacksAccess = ({ withheld }: Endpoint) =>
  withheld !== null && withheld.reason !== "plan_without_api";

/** One success ends a spell of failing, yet an endpoint that fails this often is not healthy. */
const UNSTABLE_SHARE = 0.1;

export type Attempts = Stats["totals"];

/**
 * Earlier successes say nothing of an endpoint that is sent nothing, nor do those of only some of its modules.
 * A poll endpoint has no attempt that could fail.
 */
export const successOf = (endpoint: Endpoint, attempts: Attempts | undefined) =>
  attempts && endpoint.kind === "push" && !endpoint.restricted && endpoint.withheld?.events !== "all"
    ? successRate(attempts)
    : "–";

export const latencyOf = ({ url }: Pick<Endpoint, "url">, attempts: Attempts | undefined) =>
  duration(attempts && url !== null ? attempts.mean_ms : null);

/** `recent` counts its latest attempts. Unless there are some, and the viewer sees them all, nothing shows that it is healthy. */
export function HealthBadge({ endpoint, recent }: { endpoint: Endpoint; recent: Attempts | undefined }) {
  if (endpoint.disabled_reason)
    return (
      <Badge tone={endpoint.disabled_reason === "manual" ? "neutral" : "bad"} icon="stop">
        Disabled
      </Badge>
    );
  if (isPaused(endpoint))
    return (
      <Badge tone="warn" icon="pause">
        Paused
      </Badge>
    );
  if (endpoint.withheld?.events === "all") return <Badge tone="bad">Gets nothing</Badge>;
  if (endpoint.failing_since) return <Badge tone="warn">Failing</Badge>;
  if (endpoint.withheld) return <Badge tone="warn">Gets only some</Badge>;
  if (!recent || endpoint.restricted)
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

/** One line on the worst that is wrong, or nothing. */
export function HealthLine({ endpoint }: { endpoint: Endpoint }) {
  const { disabled_reason, withheld, failing_since, disables_at } = endpoint;
  if (disabled_reason) return `Disabled because ${disabledBecause(endpoint, disabled_reason).why}.`;
  if (withheld?.events === "all" || !failing_since) return withheld && withheldLine(withheld);
  const isPolled = endpoint.kind === "poll";
  return (
    <>
      {isPolled && "Nobody acknowledges its deliveries. "}
      Began failing <Time at={failing_since} />.
      {disables_at && (
        <>
          {" "}
          Will be disabled{" "}
          <Due at={disables_at} overdue={isPolled ? "within the hour" : "at its next failure"} /> unless it
          recovers.
        </>
      )}
    </>
  );
}

/** More would not fit a line. */
const MOST_NAMED = 3;

export function withheldLine({ reason, events, modules }: Withheld): string {
  const why =
    reason === "modules_missing"
      ? `${WITHHELD_BECAUSE[reason]} ${inWords(modules)}`
      : WITHHELD_BECAUSE[reason];
  return `${events === "all" ? "No events are sent" : "Some events are not sent"}, because ${why}.`;
}

function inWords(modules: Withheld["modules"]): string {
  if (modules.includes("*")) return "every module";
  if (modules.length > MOST_NAMED) return `${count(modules.length)} of its modules`;
  return `the module${modules.length > 1 ? "s" : ""} ${modules.join(", ")}`;
}
