import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { dateTime } from "../data/format.ts";
import { useSession } from "../session/session.ts";
import { Id, Secret } from "../ui/Copy.tsx";
import { Dialog, DialogButton } from "../ui/Dialog.tsx";
import { Field, Options } from "../ui/Field.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Card } from "../ui/Page.tsx";
import { Loaded, Refused } from "../ui/States.tsx";

const OVERLAPS = { "0s": "No longer: stop it now", "1h": "1 hour", "24h": "24 hours", "7d": "7 days" };

interface Shown {
  secret?: string;
  /** Only if the secret does not sign yet. */
  signs_from?: string;
}

export function SigningSecret({ id }: { id: string }) {
  const { relay } = useSession();
  const [shown, setShown] = useState<Shown>();
  const secret = shown?.secret;
  const reveal = useMutation({
    mutationFn: () => relay.endpoints.secret(id),
    onSuccess: setShown,
  });
  const actions = (
    <div className="actions">
      <button
        type="button"
        className="button small"
        onClick={() => (secret ? setShown(undefined) : reveal.mutate())}
      >
        {secret ? "Hide secret" : "Reveal secret"}
      </button>
      <DialogButton className="button small" label="Rotate secret">
        {(close) => <RotateDialog id={id} what="secret" onRotated={setShown} onClose={close} />}
      </DialogButton>
    </div>
  );
  return (
    <Card title="Signing secret" aside={actions}>
      {secret ? (
        <Secret secret={secret} />
      ) : (
        <p className="muted">Your server uses it to check that each request is genuine.</p>
      )}
      {shown?.signs_from && (
        <Notice tone="warn">
          Requests carry one signature, and the old secret makes it until {dateTime(shown.signs_from)}. Have
          your server accept both secrets before then.
        </Notice>
      )}
      <Refused error={reveal.error} />
    </Card>
  );
}

/** For an endpoint that signs with Ed25519. The key is no secret, so it is always on show. */
export function PublicKey({ id }: { id: string }) {
  const { relay } = useSession();
  const query = useQuery({ queryKey: ["public-key", id], queryFn: () => relay.endpoints.secret(id) });
  const rotate = (
    <DialogButton className="button small" label="Rotate key">
      {(close) => <RotateDialog id={id} what="key" onRotated={() => void query.refetch()} onClose={close} />}
    </DialogButton>
  );
  return (
    <Card title="Public key" aside={rotate}>
      <Loaded query={query}>
        {({ public_key = "" }) => (
          <div className="secret">
            <Id id={public_key} what="public key" />
          </div>
        )}
      </Loaded>
      <p className="muted">Your server uses it to check each request's Ed25519 signature.</p>
    </Card>
  );
}

function RotateDialog({
  id,
  what,
  onRotated,
  onClose,
}: {
  id: string;
  what: "secret" | "key";
  onRotated: (shown: Shown) => void;
  onClose: () => void;
}) {
  const { relay } = useSession();
  const [overlap, setOverlap] = useState("24h");
  const rotate = useMutation({
    mutationFn: () => relay.endpoints.rotateSecret(id, { overlap }),
    onSuccess: ({ secret, signs_from, overlap_ends_at }) => {
      const isWaiting = overlap !== "0s" && signs_from === overlap_ends_at;
      onRotated({ secret, signs_from: isWaiting ? signs_from : undefined });
      onClose();
    },
  });
  return (
    <Dialog
      title={`Rotate the signing ${what}`}
      confirm={`Rotate ${what}`}
      action={rotate}
      onSubmit={() => rotate.mutate()}
      onClose={onClose}
    >
      <Field
        label={`Keep signing with the old ${what} for`}
        hint={`Your server keeps working with the old ${what} until then.`}
      >
        <select value={overlap} onChange={(event) => setOverlap(event.target.value)}>
          <Options labels={OVERLAPS} />
        </select>
      </Field>
    </Dialog>
  );
}
