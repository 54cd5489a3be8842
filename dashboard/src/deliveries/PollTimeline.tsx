import type { Delivery } from "../../../src/client/index.ts";
import { dateTime } from "../data/format.ts";
import { useIsPaused } from "../pauses/pauses.ts";
import type { Tone } from "../ui/Badge.tsx";
import { Icon, type IconName } from "../ui/Icon.tsx";
import { isCancelled } from "./advice.ts";

/** A poll endpoint's delivery has no attempts, and nothing records that a poll has handed it out. */
export function PollTimeline({ delivery }: { delivery: Delivery }) {
  const [tone, icon, name, note] = stepOf(delivery, useIsPaused(delivery.endpoint_id));
  return (
    <ol className="timeline">
      <li className={tone}>
        <Icon name={icon} />
        <div className="step">
          <strong>{name}</strong> <span className="hint">{note}</span>
        </div>
      </li>
    </ol>
  );
}

function stepOf(delivery: Delivery, isPaused: boolean): [Tone, IconName, name: string, note: string] {
  const endedAt = dateTime(delivery.updated_at);
  if (delivery.status === "succeeded") return ["good", "check", "Acknowledged by a poll", endedAt];
  if (isCancelled(delivery)) return ["neutral", "stop", "Cancelled", endedAt];
  if (delivery.status === "failed") return ["bad", "stop", "Closed unacknowledged", endedAt];
  return isPaused
    ? ["neutral", "pause", "Waiting to be collected", "Polls get it after the pause"]
    : ["neutral", "clock", "Waiting to be collected", "Polls get it until one acknowledges it"];
}
