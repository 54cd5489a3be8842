import { useRef, useState } from "react";
import { Field } from "../ui/Field.tsx";
import { Refused } from "../ui/States.tsx";
import type { Pems } from "./tls-draft.ts";

/** Far more than the server takes, and little enough for a text box. */
const MOST_BYTES = 1024 * 1024;

async function readPem(file: File): Promise<string> {
  if (file.size > MOST_BYTES) throw new Error(`${file.name} is too large to be a certificate or a key.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  // Windows PowerShell redirects output in UTF-16.
  const text = new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
  if (text.includes("-----BEGIN ")) return text;
  throw new Error(
    `${file.name} is not in PEM, which has a -----BEGIN line. Convert a .der, .p12 or .pfx file first.`,
  );
}

interface Props {
  part: keyof Pems;
  label: string;
  text: string;
  onChange: (text: string) => void;
}

/** Takes a paste or a file. */
export function PemField({ part, label, text, onChange }: Props) {
  const picker = useRef<HTMLInputElement>(null);
  const [unread, setUnread] = useState<Error | null>(null);
  function enter(pem: string) {
    setUnread(null);
    onChange(pem);
  }

  return (
    <div className="field pem">
      <Field label={label} param={`tls.${part}`}>
        <textarea
          rows={3}
          required
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          placeholder={`-----BEGIN ${part === "key" ? "PRIVATE KEY" : "CERTIFICATE"}-----`}
          value={text}
          onChange={(event) => enter(event.target.value)}
        />
      </Field>
      <button type="button" className="button small quiet" onClick={() => picker.current?.click()}>
        Choose a file<span className="visually-hidden"> for the {label.toLowerCase()}</span>
      </button>
      <input
        ref={picker}
        type="file"
        hidden
        onChange={({ target }) => {
          const file = target.files?.[0];
          if (file) readPem(file).then(enter, setUnread);
          // Otherwise choosing the same file again would do nothing.
          target.value = "";
        }}
      />
      <Refused error={unread} />
    </div>
  );
}
