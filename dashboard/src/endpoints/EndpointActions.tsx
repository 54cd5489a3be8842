import { useNavigate } from "@tanstack/react-router";
import type { Endpoint } from "../../../src/client/index.ts";
import { useAction } from "../data/action.ts";
import { unlessMissing } from "../data/errors.ts";
import { PauseButton } from "../pauses/PauseButtons.tsx";
import { useSession } from "../session/session.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { closeDialog, DialogButton } from "../ui/DialogHost.tsx";
import { toast, toastError } from "../ui/Toast.tsx";
import { EndpointForm } from "./EndpointForm.tsx";

interface Props {
  endpoint: Endpoint;
}

export function EndpointActions({ endpoint }: Props) {
  const { isOperator } = useSession();
  // The operator's pause takes the place of a customer's, with no moment in which deliveries go out.
  const mayTakeOver = isOperator && endpoint.pauses.some(({ paused_by }) => paused_by === "customer");
  return (
    <>
      <DialogButton label="Edit">
        <EndpointForm endpoint={endpoint} />
      </DialogButton>
      {endpoint.status === "enabled" && (!endpoint.paused || mayTakeOver) && (
        <PauseButton
          subject={{ scope: "endpoint", id: endpoint.id, url: endpoint.url }}
          label={mayTakeOver ? "Pause as operator" : "Pause"}
        />
      )}
      {endpoint.status === "enabled" ? (
        <DialogButton label="Disable">
          <DisableDialog endpoint={endpoint} />
        </DialogButton>
      ) : (
        <EnableButton endpoint={endpoint} />
      )}
      <DialogButton label="Delete">
        <DeleteDialog endpoint={endpoint} />
      </DialogButton>
    </>
  );
}

function EnableButton({ endpoint }: Props) {
  const { relay } = useSession();
  const enable = useAction(() => relay.endpoints.update(endpoint.id, { status: "enabled" }), {
    onSuccess: () => toast("Endpoint enabled."),
    onError: toastError,
    isRepeatable: true,
  });
  return (
    <button type="button" className="button" aria-disabled={enable.isPending} onClick={enable.run}>
      Enable
    </button>
  );
}

function DisableDialog({ endpoint }: Props) {
  const { relay } = useSession();
  const disable = useAction(() => relay.endpoints.update(endpoint.id, { status: "disabled" }), {
    onSuccess() {
      closeDialog();
      toast("Endpoint disabled.");
    },
  });
  return (
    <Dialog title="Disable this endpoint?" confirm="Disable endpoint" isDangerous action={disable}>
      <p>
        Deliveries waiting for <code>{endpoint.url ?? endpoint.id}</code> are closed as failed, and can be
        replayed later. New events are not held for it
        {endpoint.kind === "poll" && ", and its polls are refused"}.
      </p>
      <p>
        To stop sending and lose nothing, {endpoint.paused ? "leave it paused" : "use Pause"} instead.
        Deliveries then wait until it is resumed.
      </p>
    </Dialog>
  );
}

function DeleteDialog({ endpoint }: Props) {
  const { relay } = useSession();
  const navigate = useNavigate();
  const remove = useAction(() => relay.endpoints.delete(endpoint.id).catch(unlessMissing), {
    onSuccess() {
      closeDialog();
      toast("Endpoint deleted.");
      void navigate({ to: "/endpoints" });
    },
  });
  return (
    <Dialog title="Delete this endpoint?" confirm="Delete endpoint" isDangerous action={remove}>
      <p>
        <code>{endpoint.url ?? endpoint.id}</code> is deleted with its secret and all its deliveries. This
        cannot be undone.
      </p>
    </Dialog>
  );
}
