import type { Pause, Relay } from "../../../src/client/index.ts";
import { useAction } from "../data/action.ts";
import { useSession } from "../session/session.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { closeDialog, DialogButton } from "../ui/DialogHost.tsx";
import { Icon } from "../ui/Icon.tsx";
import { toast } from "../ui/Toast.tsx";

/** What is paused or resumed. */
export type Subject =
  | { scope: "service" }
  | { scope: "account"; id: string }
  | { scope: "endpoint"; id: string; url: string | null };

const NAMES: Record<Pause["scope"], string> = {
  service: "the whole service",
  account: "this account",
  endpoint: "this endpoint",
};

export function PauseButton({ subject, label }: { subject: Subject; label: string }) {
  return (
    <DialogButton
      label={
        <>
          <Icon name="pause" />
          {label}
        </>
      }
    >
      <PauseDialog subject={subject} />
    </DialogButton>
  );
}

export function ResumeButton({ subject }: { subject: Subject }) {
  return (
    <DialogButton label={`Resume ${subject.scope}`}>
      <ResumeDialog subject={subject} />
    </DialogButton>
  );
}

function PauseDialog({ subject }: { subject: Subject }) {
  const { isOperator } = useSession();
  const pause = useSetPaused(subject, true);
  return (
    <Dialog title={`Pause ${NAMES[subject.scope]}?`} confirm={`Pause ${subject.scope}`} action={pause}>
      {subject.scope === "endpoint" && subject.url === null ? (
        <p>
          Polls of <Receivers subject={subject} /> get no events until you resume. What they have collected
          can still be acknowledged.
        </p>
      ) : (
        <p>
          Nothing is sent to <Receivers subject={subject} /> until you resume, except tests. An attempt that
          has begun runs to its end.
        </p>
      )}
      <p>
        Events are still accepted. Their deliveries wait and use no attempts, an ordered endpoint keeps its
        order, and the time does not count toward disabling.
      </p>
      {isOperator && <p>Customers see this pause, and cannot lift it.</p>}
    </Dialog>
  );
}

/** This asks too, since a whole backlog goes out and cannot be called back. */
function ResumeDialog({ subject }: { subject: Subject }) {
  const resume = useSetPaused(subject, false);
  return (
    <Dialog
      title={`Resume ${NAMES[subject.scope]}?`}
      confirm={`Resume ${subject.scope}`}
      dismiss="Keep paused"
      action={resume}
    >
      <p>
        The deliveries that have waited for <Receivers subject={subject} /> go out, unless another pause holds
        them. If some should not, cancel those first.
      </p>
    </Dialog>
  );
}

function Receivers({ subject }: { subject: Subject }) {
  if (subject.scope === "service") return "any endpoint of any account";
  if (subject.scope === "endpoint") return <code>{subject.url ?? subject.id}</code>;
  return (
    <>
      the endpoints of <code>{subject.id}</code>
    </>
  );
}

function useSetPaused(subject: Subject, paused: boolean) {
  const { relay } = useSession();
  return useAction(() => setPaused(relay, subject, paused), {
    onSuccess() {
      closeDialog();
      toast(`${paused ? "Paused" : "Resumed"} the ${subject.scope}.`);
    },
  });
}

function setPaused(relay: Relay, subject: Subject, paused: boolean): Promise<unknown> {
  if (subject.scope === "service") return relay.service.put({ paused });
  if (subject.scope === "account") return relay.accounts.put(subject.id, { paused });
  return relay.endpoints.update(subject.id, { paused });
}
