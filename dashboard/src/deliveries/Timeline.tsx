import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Attempt, Delivery } from "../../../src/client/index.ts";
import { CLOSURES } from "../../../src/rules/closures.ts";
import { dateTime } from "../data/format.ts";
import { useSession } from "../session/session.ts";
import { Icon } from "../ui/Icon.tsx";
import { Loaded } from "../ui/States.tsx";
import { Due } from "../ui/Time.tsx";
import { AttemptDetail } from "./AttemptDetail.tsx";
import { diagnose, isSuccess, summary } from "./advice.ts";

export function Timeline({ delivery }: { delivery: Delivery }) {
  const { relay } = useSession();
  const attempts = useQuery({
    queryKey: ["attempts", delivery.id, delivery.attempts],
    queryFn: async () =>
      (await relay.deliveries.attempts(delivery.id).all()).sort((a, b) => b.number - a.number),
    placeholderData: keepPreviousData,
  });
  const next = delivery.next_attempt_at;

  return (
    <Loaded query={attempts}>
      {(newestFirst) => (
        <ol className="timeline">
          {next && (
            <li className="neutral">
              <Icon name="clock" />
              <div className="step">
                <strong>
                  Next attempt <Due at={next} />
                </strong>{" "}
                <span className="hint">{dateTime(next)}</span>
              </div>
            </li>
          )}
          {delivery.error && delivery.error in CLOSURES && (
            <li className="bad">
              <Icon name="pause" />
              <div className="step">
                <strong>Closed unsent</strong> <span className="hint">{dateTime(delivery.updated_at)}</span>
              </div>
            </li>
          )}
          {newestFirst.map((attempt, index) => (
            <Step
              key={attempt.number}
              attempt={attempt}
              isLast={index === 0}
              isExplained={summary(attempt) === summary(delivery)}
            />
          ))}
        </ol>
      )}
    </Loaded>
  );
}

/** `isExplained`: the top of the page already gives this cause and fix. */
function Step({ attempt, isLast, isExplained }: { attempt: Attempt; isLast: boolean; isExplained: boolean }) {
  const found = isExplained ? undefined : diagnose(attempt);
  return (
    <li className={isSuccess(attempt) ? "good" : "bad"}>
      <Icon name={isSuccess(attempt) ? "check" : "cross"} />
      <details open={isLast}>
        <summary className="step">
          <strong>{summary(attempt)}</strong>{" "}
          <span className="hint">
            Attempt {attempt.number} · {dateTime(attempt.started_at)}
          </span>
          <Icon name="next" />
        </summary>
        <div className="stack">
          {found && (
            <p>
              {found.cause}. {found.fix}
            </p>
          )}
          {attempt.error_detail && <p className="muted">{attempt.error_detail}</p>}
          <AttemptDetail attempt={attempt} />
        </div>
      </details>
    </li>
  );
}
