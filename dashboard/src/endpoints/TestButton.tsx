import { useMutation } from "@tanstack/react-query";
import { TEST_EVENT_TYPE } from "../../../src/rules/event-types.ts";
import { AttemptDetail } from "../deliveries/AttemptDetail.tsx";
import { isSuccess, summary } from "../deliveries/advice.ts";
import { Diagnosis } from "../deliveries/Diagnosis.tsx";
import { useSession } from "../session/session.ts";
import { Badge } from "../ui/Badge.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Loading } from "../ui/States.tsx";

export function TestButton({ id, onPassed }: { id: string; onPassed?: () => void }) {
  const { relay } = useSession();
  const test = useMutation({
    mutationFn: () => relay.endpoints.test(id),
    onSuccess: (attempt) => isSuccess(attempt) && onPassed?.(),
  });
  const attempt = test.data;
  return (
    <>
      <button type="button" className="button" onClick={() => test.mutate()}>
        <Icon name="send" />
        Send test
      </button>
      {!test.isIdle && (
        <Dialog
          title="Test event"
          confirm="Send again"
          dismiss="Close"
          action={test}
          onSubmit={() => test.mutate()}
          onClose={test.reset}
        >
          <p className="muted">
            One signed <code>{TEST_EVENT_TYPE}</code> event. It is not retried, and never counts toward
            disabling.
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
      )}
    </>
  );
}
