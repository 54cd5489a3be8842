import type { Endpoint } from "../../../src/client/index.ts";
import { useAction } from "../data/action.ts";
import { useKnownEndpoint, useMayManage } from "../data/queries.ts";
import { useSession } from "../session/session.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { closeDialog, DialogButton } from "../ui/DialogHost.tsx";
import { Notice } from "../ui/Notice.tsx";
import { toast } from "../ui/Toast.tsx";

interface Props {
  /** A pending delivery. */
  id: string;
  endpointId: string;
  label: string;
}

export function CancelButton({ id, endpointId, label }: Props) {
  const endpoint = useKnownEndpoint(endpointId);
  const mayManage = useMayManage();
  if (!endpoint || !mayManage(endpoint.event_types)) return null;
  return (
    <DialogButton label={label}>
      <CancelDialog id={id} endpoint={endpoint} />
    </DialogButton>
  );
}

function CancelDialog({ id, endpoint }: { id: string; endpoint: Endpoint }) {
  const isPolled = endpoint.kind === "poll";
  const fate = isPolled
    ? "is left out of polls from now on"
    : `is not tried again${endpoint.ordered ? ", and gives up its place in the line" : ""}`;
  const { relay } = useSession();
  const cancel = useAction(() => relay.deliveries.cancel(id), {
    onSuccess({ on_the_wire }) {
      if (on_the_wire) return;
      closeDialog();
      toast("Delivery cancelled.");
    },
  });
  if (cancel.data?.on_the_wire) {
    return (
      <Dialog title="Delivery cancelled" dismiss="Close">
        <Notice tone="warn" title="It may still arrive" isAlert>
          {isPolled
            ? "A poll may already have collected it. No later one gets it."
            : "An attempt may already be on the wire. If so, its result will show on the delivery's page. No other follows."}
        </Notice>
      </Dialog>
    );
  }
  return (
    <Dialog
      title="Cancel this delivery?"
      confirm="Cancel delivery"
      dismiss="Keep it"
      isDangerous
      action={cancel}
    >
      <p>
        <code>{id}</code> {fate}. It is not listed under Failed, and only the Replay button on its own page
        sends it after all.
      </p>
    </Dialog>
  );
}
