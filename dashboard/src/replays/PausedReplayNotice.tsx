import type { Replay } from "../../../src/client/index.ts";
import { usePausedShare } from "../pauses/pauses.ts";
import { Notice } from "../ui/Notice.tsx";

export function PausedReplayNotice({ replay }: { replay: Replay }) {
  const share = usePausedShare(replay);
  if (share === "none" || share === "unknown") return null;
  return (
    <Notice tone="warn" icon="pause">
      {share === "all"
        ? "Sending is paused. What a replay queues waits until it is resumed."
        : "Some endpoints are paused. What a replay queues for those waits until they are resumed."}
    </Notice>
  );
}
