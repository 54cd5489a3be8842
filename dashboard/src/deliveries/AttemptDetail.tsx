import type { Attempt } from "../../../src/client/index.ts";
import { duration } from "../data/format.ts";
import { Code } from "../events/Payload.tsx";

export function AttemptDetail({ attempt, isErased }: { attempt: Attempt; isErased?: boolean }) {
  // The attempt may have been fetched before its event was erased.
  const body = isErased ? null : attempt.response_body;
  return (
    <>
      <code className="muted">POST {attempt.url}</code>
      {isErased && attempt.response_status_code !== null && (
        <div className="field">
          <h3>Response body</h3>
          <p className="muted">Erased with the event.</p>
        </div>
      )}
      {body !== null && (
        <div className="field">
          <h3>Response body</h3>
          {body === "" ? (
            <p className="muted">Empty.</p>
          ) : (
            <div className="payload">
              {attempt.response_truncated && (
                <p className="payload-bar hint">Cut off: only the first 2 KB of a response are kept.</p>
              )}
              <Code label="Response body">{body}</Code>
            </div>
          )}
        </div>
      )}
      <Timings attempt={attempt} />
    </>
  );
}

/** Each phase starts where the one before it ended. */
function Timings({ attempt: { timings, duration_ms } }: { attempt: Attempt }) {
  const phases = Object.entries({
    DNS: timings.dns_ms,
    Connect: timings.connect_ms,
    TLS: timings.tls_ms,
    Waiting: timings.wait_ms,
  });
  const endOf = (count: number) => phases.slice(0, count).reduce((sum, [, ms]) => sum + ms, 0);
  const share = (ms: number) => `${(100 * ms) / Math.max(duration_ms ?? 0, endOf(phases.length), 1)}%`;
  return (
    <div className="field">
      <h3>Took {duration(duration_ms)}</h3>
      <dl className="timings">
        {phases.map(([name, ms], index) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <span className="track">
                <span style={{ marginLeft: share(endOf(index)), width: share(ms) }} />
              </span>
              <span>{duration(ms)}</span>
            </dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
