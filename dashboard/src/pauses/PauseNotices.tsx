import type { Endpoint, Pause } from "../../../src/client/index.ts";
import { useSession } from "../session/session.ts";
import { Notice } from "../ui/Notice.tsx";
import { Time } from "../ui/Time.tsx";
import { ResumeButton, type Subject } from "./PauseButtons.tsx";
import { PAUSE_TITLES, PAUSER_NAMES } from "./pauses.ts";

interface Props {
  endpoint: Endpoint;
  canManage: boolean;
}

/** The pauses over an endpoint that the banner leaves out: its own, and its account's if that is not the one in view. */
export function PauseNotices(props: Props) {
  const { account } = useSession();
  return props.endpoint.pauses
    .filter(({ scope }) => scope === "endpoint" || (scope === "account" && !account))
    .map((pause) => <PauseNotice key={pause.scope} pause={pause} {...props} />);
}

function PauseNotice({
  pause: { scope, paused_by, paused_at },
  endpoint,
  canManage,
}: Props & { pause: Pause }) {
  const { isOperator } = useSession();
  const mayLift = isOperator || paused_by === "customer";
  const subject: Subject =
    scope === "account"
      ? { scope, id: endpoint.account }
      : { scope: "endpoint", id: endpoint.id, url: endpoint.url };
  return (
    <Notice
      tone="warn"
      icon="pause"
      title={PAUSE_TITLES[scope]}
      actions={canManage && mayLift && <ResumeButton subject={subject} />}
    >
      It was paused <Time at={paused_at} /> by {PAUSER_NAMES[paused_by]}.{" "}
      {endpoint.status === "enabled"
        ? "Deliveries wait until it is resumed."
        : "Re-enabling does not lift the pause."}
      {!mayLift && " Only the operator can resume it, so ask them to."}
    </Notice>
  );
}
