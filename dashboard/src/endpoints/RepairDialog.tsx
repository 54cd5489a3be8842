import type { Endpoint } from "../../../src/client/index.ts";
import { useAction } from "../data/action.ts";
import { ReplayDialog } from "../replays/ReplayDialog.tsx";
import { useSession } from "../session/session.ts";
import { Dialog } from "../ui/Dialog.tsx";

/** Gives an endpoint a subscriber with access, and then offers to replay what was closed. */
export function RepairDialog({ endpoint: { id, url } }: { endpoint: Endpoint }) {
  const { relay, me } = useSession();
  const repair = useAction(async () => {
    if (!me.member) return relay.endpoints.update(id, { subscriber: null });
    // A member takes an endpoint over by saving its types again.
    const { event_types } = await relay.endpoints.get(id);
    return relay.endpoints.update(id, { event_types });
  });

  if (repair.data?.status === "enabled")
    return (
      <ReplayDialog title="Repaired. Replay what failed?" scope={{ endpoint_id: id, status: "failed" }} />
    );
  if (repair.data)
    return (
      <Dialog key="done" title="Repaired" dismiss="Close">
        <p>It is still disabled. Re-enable it to have events sent again.</p>
      </Dialog>
    );
  return (
    <Dialog title="Repair this endpoint" confirm="Repair endpoint" action={repair}>
      {url === null ? (
        <p>
          Events of all its types will go to whoever has its secret, and whoever lost access may still have
          it. Rotate the secret first, and stop the old one at once.
        </p>
      ) : (
        <p>
          Events of all its types will go to <code>{url}</code>. Check that this URL is yours, since whoever
          lost access may have chosen it.
        </p>
      )}
      <p className="muted">
        {me.member
          ? "You become its subscriber, and it gets events for as long as you can read them."
          : "It will belong to the whole account, and no longer depend on a member or a key."}
      </p>
    </Dialog>
  );
}
