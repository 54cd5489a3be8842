import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useSession } from "../session/session.ts";
import { Id, Secret } from "../ui/Copy.tsx";
import { Dialog, DialogButton } from "../ui/Dialog.tsx";
import { Field, Options } from "../ui/Field.tsx";
import { Card } from "../ui/Page.tsx";
import { Loaded, Refused } from "../ui/States.tsx";

const OVERLAPS = { "0s": "No longer: stop it now", "1h": "1 hour", "24h": "24 hours", "7d": "7 days" };

export function SigningSecret({ id }: { id: string }) {
  const { relay } = useSession();
  const [secret, setSecret] = useState<string>();
  const reveal = useMutation({
    mutationFn: () => relay.endpoints.secret(id),
    onSuccess: (answer) => setSecret(answer.secret),
  });
  const actions = (
    <div className="actions">
      <button
        type="button"
        className="button small"
        onClick={() => (secret ? setSecret(undefined) : reveal.mutate())}
      >
        {secret ? "Hide secret" : "Reveal secret"}
      </button>
      <DialogButton className="button small" label="Rotate secret">
        {(close) => <RotateDialog id={id} what="secret" onRotated={setSecret} onClose={close} />}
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
  onRotated: (secret?: string) => void;
  onClose: () => void;
}) {
  const { relay } = useSession();
  const [overlap, setOverlap] = useState("24h");
  const rotate = useMutation({
    mutationFn: () => relay.endpoints.rotateSecret(id, { overlap }),
    onSuccess: ({ secret }) => {
      onRotated(secret);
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
        hint="Until then each request carries both signatures, so your server can switch at any time."
      >
        <select value={overlap} onChange={(event) => setOverlap(event.target.value)}>
          <Options labels={OVERLAPS} />
        </select>
      </Field>
    </Dialog>
  );
}
