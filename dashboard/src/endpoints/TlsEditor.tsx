import { FieldRefusal, useRefusalOf } from "../ui/FieldRefusal.tsx";
import { Notice } from "../ui/Notice.tsx";
import { Facts } from "../ui/Page.tsx";
import { certificateFacts } from "./certificates.tsx";
import { PemField } from "./PemField.tsx";
import type { Pems, TlsDraft } from "./tls-draft.ts";

export function TlsEditor({ draft }: { draft: TlsDraft }) {
  const { saved, value, set, isMoving, isFolded, canRevert } = draft;
  const refusal = useRefusalOf("tls");
  // A file is read after a while, in which another part may have changed.
  const change = (parts: Pems) => set((latest = value) => ({ ...latest, ...parts }));
  const button = (label: string, parts: Pems) => (
    <button type="button" className="button small" onClick={() => change(parts)}>
      {label}
    </button>
  );
  const field = (part: keyof Pems, label: string) =>
    value[part] !== undefined && (
      <PemField part={part} label={label} text={value[part]} onChange={(text) => change({ [part]: text })} />
    );

  return (
    <fieldset className="field">
      <legend>TLS</legend>
      {isMoving && (
        <Notice tone="warn">
          Saved certificates do not follow the URL to another server. Enter them again, or remove them.
        </Notice>
      )}
      <FieldRefusal message={refusal} />
      {isFolded ? (
        <>
          <Facts facts={certificateFacts(saved)} />
          <div className="actions">{button("Replace or remove certificates", {})}</div>
        </>
      ) : (
        <>
          {field("ca", "Authority")}
          {field("cert", "Client certificate")}
          {field("key", "Private key")}
          <div className="actions">
            {value.ca === undefined
              ? button("Add authority", { ca: "" })
              : button("Remove authority", { ca: undefined })}
            {value.cert === undefined
              ? button("Add client certificate", { cert: "", key: "" })
              : button("Remove client certificate", { cert: undefined, key: undefined })}
            {canRevert && (
              <button type="button" className="button small quiet" onClick={() => set(undefined)}>
                Keep the saved certificates
              </button>
            )}
          </div>
        </>
      )}
      <p className="hint">
        For a server whose certificate is from a private authority, or that asks for a client certificate.
        Once saved, only subjects and expiry dates are shown.
      </p>
    </fieldset>
  );
}
