import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useSession } from "../session/session.ts";
import { Secret } from "../ui/Copy.tsx";
import { Dialog, DialogButton } from "../ui/Dialog.tsx";
import { Field, Options } from "../ui/Field.tsx";
import { Card } from "../ui/Page.tsx";
import { Refused } from "../ui/States.tsx";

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
        {(close) => <RotateDialog id={id} onRotated={setSecret} onClose={close} />}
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

function RotateDialog({
  id,
  onRotated,
  onClose,
}: {
  id: string;
  onRotated: (secret: string) => void;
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
      title="Rotate the signing secret"
      confirm="Rotate secret"
      action={rotate}
      onSubmit={() => rotate.mutate()}
      onClose={onClose}
    >
      <Field
        label="Keep signing with the old secret for"
        hint="Until then each request carries both signatures, so your server can switch at any time."
      >
        <select value={overlap} onChange={(event) => setOverlap(event.target.value)}>
          <Options labels={OVERLAPS} />
        </select>
      </Field>
    </Dialog>
  );
}
