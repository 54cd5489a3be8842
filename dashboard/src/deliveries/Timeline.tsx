import type { Attempt, Delivery } from "../../../src/client/index.ts";
import { CLOSURES } from "../../../src/rules/closures.ts";
import { dateTime } from "../data/format.ts";
import { useAttempts } from "../data/queries.ts";
import { useIsPaused } from "../pauses/pauses.ts";
import { Icon } from "../ui/Icon.tsx";
import { Loaded } from "../ui/States.tsx";
import { AttemptDetail } from "./AttemptDetail.tsx";
import { diagnose, isCancelled, isSuccess, summary } from "./advice.ts";
import { NextAttempt } from "./NextAttempt.tsx";

/** `isErased`: the delivery's event is. */
export function Timeline({ delivery, isErased }: { delivery: Delivery; isErased: boolean }) {
  const attempts = useAttempts(delivery);
  const next = delivery.next_attempt_at;
  const isPaused = useIsPaused(delivery.endpoint_id);

  return (
    <Loaded query={attempts}>
      {(newestFirst) => (
        <ol className="timeline">
          {next && (
            <li className="neutral">
              <Icon name={isPaused ? "pause" : "clock"} />
              <div className="step">
                <strong>
                  <NextAttempt at={next} isPaused={isPaused} />
                </strong>{" "}
                <span className="hint">
                  {isPaused && "Not before "}
                  {dateTime(next)}
                </span>
              </div>
            </li>
          )}
          {delivery.error && delivery.error in CLOSURES && (
            <li className={isCancelled(delivery) ? "neutral" : "bad"}>
              <Icon name="stop" />
              <div className="step">
                <strong>{isCancelled(delivery) ? "Cancelled" : "Closed unsent"}</strong>{" "}
                <span className="hint">{dateTime(delivery.updated_at)}</span>
              </div>
            </li>
          )}
          {newestFirst.map((attempt, index) => (
            <Step
              key={attempt.number}
              attempt={attempt}
              isLast={index === 0}
              isErased={isErased}
              isExplained={summary(attempt) === summary(delivery)}
            />
          ))}
        </ol>
      )}
    </Loaded>
  );
}

interface StepProps {
  attempt: Attempt;
  isLast: boolean;
  isErased: boolean;
  /** The top of the page already gives this cause and fix. */
  isExplained: boolean;
}

function Step({ attempt, isLast, isErased, isExplained }: StepProps) {
  const found = isExplained || isErased ? undefined : diagnose(attempt);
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
          <AttemptDetail attempt={attempt} isErased={isErased} />
        </div>
      </details>
    </li>
  );
}
