import { useEffect } from "react";
import { TEST_EVENT_TYPE } from "../../../src/rules/event-types.ts";
import { useAction } from "../data/action.ts";
import { AttemptDetail } from "../deliveries/AttemptDetail.tsx";
import { isSuccess, summary } from "../deliveries/advice.ts";
import { Diagnosis } from "../deliveries/Diagnosis.tsx";
import { useIsPaused } from "../pauses/pauses.ts";
import { useSession } from "../session/session.ts";
import { Badge } from "../ui/Badge.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { DialogButton } from "../ui/DialogHost.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Loading } from "../ui/States.tsx";

interface Props {
  id: string;
  onPassed?: () => void;
}

export function TestButton(props: Props) {
  return (
    <DialogButton
      label={
        <>
          <Icon name="send" />
          Send test
        </>
      }
    >
      <TestDialog {...props} />
    </DialogButton>
  );
}

function TestDialog({ id, onPassed }: Props) {
  const { relay } = useSession();
  const test = useAction(() => relay.endpoints.test(id), {
    onSuccess: (attempt) => isSuccess(attempt) && onPassed?.(),
    isRepeatable: true,
  });
  useEffect(test.run, [test.run]);
  const attempt = test.data;
  const isPaused = useIsPaused(id);
  return (
    <Dialog title="Test event" confirm="Send again" dismiss="Close" action={test}>
      <p className="muted">
        One signed <code>{TEST_EVENT_TYPE}</code> event. It is not retried, and never counts toward disabling.
        {isPaused && " It goes out despite the pause."}
      </p>
      <div role="status">
        {attempt && (
          <Badge tone={isSuccess(attempt) ? "good" : "bad"}>
            {isSuccess(attempt) ? "Succeeded" : "Failed"}: {summary(attempt)}
          </Badge>
        )}
      </div>
      {test.isPending && <Loading />}
      {attempt && <Diagnosis result={attempt} />}
      {attempt && <AttemptDetail attempt={attempt} />}
    </Dialog>
  );
}
