import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import type { Endpoint } from "../../../src/client/index.ts";
import { useSession } from "../session/session.ts";
import { Dialog, DialogButton } from "../ui/Dialog.tsx";
import { toast, toastError } from "../ui/Toast.tsx";
import { EndpointForm } from "./EndpointForm.tsx";
import { TestButton } from "./TestButton.tsx";

interface DialogProps {
  endpoint: Endpoint;
  onClose: () => void;
}

export function EndpointActions({ endpoint }: { endpoint: Endpoint }) {
  const { relay } = useSession();
  const enable = useMutation({
    mutationFn: () => relay.endpoints.update(endpoint.id, { status: "enabled" }),
    onSuccess: () => toast("Endpoint enabled."),
    onError: toastError,
  });
  return (
    <>
      <TestButton id={endpoint.id} />
      <DialogButton label="Edit">
        {(close) => <EndpointForm endpoint={endpoint} onClose={close} />}
      </DialogButton>
      {endpoint.status === "enabled" ? (
        <DialogButton label="Disable">
          {(close) => <DisableDialog endpoint={endpoint} onClose={close} />}
        </DialogButton>
      ) : (
        <button type="button" className="button" onClick={() => enable.mutate()}>
          Enable
        </button>
      )}
      <DialogButton label="Delete">
        {(close) => <DeleteDialog endpoint={endpoint} onClose={close} />}
      </DialogButton>
    </>
  );
}

function DisableDialog({ endpoint, onClose }: DialogProps) {
  const { relay } = useSession();
  const disable = useMutation({
    mutationFn: () => relay.endpoints.update(endpoint.id, { status: "disabled" }),
    onSuccess: onClose,
  });
  return (
    <Dialog
      title="Disable this endpoint?"
      confirm="Disable endpoint"
      isDangerous
      action={disable}
      onSubmit={() => disable.mutate()}
      onClose={onClose}
    >
      <p>
        Deliveries waiting for <code>{endpoint.url}</code> are closed as failed, and can be replayed later.
        New events are not held for it.
      </p>
    </Dialog>
  );
}

function DeleteDialog({ endpoint, onClose }: DialogProps) {
  const { relay } = useSession();
  const navigate = useNavigate();
  const remove = useMutation({
    mutationFn: () => relay.endpoints.delete(endpoint.id),
    onSuccess: () => navigate({ to: "/endpoints" }).then(() => toast("Endpoint deleted.")),
  });
  return (
    <Dialog
      title="Delete this endpoint?"
      confirm="Delete endpoint"
      isDangerous
      action={remove}
      onSubmit={() => remove.mutate()}
      onClose={onClose}
    >
      <p>
        <code>{endpoint.url}</code> is deleted with its signing secret and all its deliveries. This cannot be
        undone.
      </p>
    </Dialog>
  );
}
