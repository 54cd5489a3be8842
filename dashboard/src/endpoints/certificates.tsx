import type { Endpoint } from "../../../src/client/index.ts";
import { DAY } from "../../../src/rules/duration.ts";
import { dateTime } from "../data/format.ts";
import { Notice } from "../ui/Notice.tsx";
import { Time, useNow } from "../ui/Time.tsx";

type Tls = Endpoint["tls"];
type Certificate = NonNullable<Tls>["ca"][number];

/** Time enough to have a new one issued. */
const WARNING_MS = 30 * DAY;

/** For Facts. */
export function certificateFacts(tls: Tls) {
  return {
    Authority: tls?.ca[0] && tls.ca.map((certificate, index) => <Summary key={index} {...certificate} />),
    "Client certificate": tls?.cert && <Summary {...tls.cert} />,
  };
}

function Summary({ subject, expires_at }: Certificate) {
  return (
    <p>
      <bdi>{subject}</bdi> <span className="hint sub">Valid until {dateTime(expires_at)}</span>
    </p>
  );
}

export function ExpiryNotices({ tls }: { tls: NonNullable<Tls> }) {
  return (
    <>
      {tls.cert && <ExpiryNotice name="The client certificate" {...tls.cert} />}
      {tls.ca.map((certificate, index) => (
        <ExpiryNotice key={index} name="An authority's certificate" {...certificate} />
      ))}
    </>
  );
}

function ExpiryNotice({ name, subject, expires_at }: Certificate & { name: string }) {
  const left = Date.parse(expires_at) - useNow();
  if (left > WARNING_MS) return null;
  const isExpired = left < 0;
  return (
    <Notice
      tone={isExpired ? "bad" : "warn"}
      title={
        <>
          {name} {isExpired ? "expired" : "expires"} <Time at={expires_at} />
        </>
      }
    >
      Connections that depend on <bdi>{subject}</bdi> {isExpired ? "fail" : "will then fail"}. Edit the
      endpoint to replace it.
    </Notice>
  );
}
