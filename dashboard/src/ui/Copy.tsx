import { useEffect, useState } from "react";
import { Icon } from "./Icon.tsx";

const LABELS = { copied: "Copied", refused: "Select the text to copy it" };

/** A page on plain HTTP has no clipboard API, and an iframe may be refused it. */
async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return isCopied;
  }
}

export function CopyButton({ text, what }: { text: string; what: string }) {
  const [result, setResult] = useState<keyof typeof LABELS>();
  useEffect(() => {
    const timer = result && setTimeout(() => setResult(undefined), 2500);
    return () => clearTimeout(timer);
  }, [result]);

  return (
    <span className="copy">
      <button
        type="button"
        className="button quiet square small"
        aria-label={`Copy ${what}`}
        title={`Copy ${what}`}
        onClick={async () => setResult((await copy(text)) ? "copied" : "refused")}
      >
        <Icon name={result === "copied" ? "check" : "copy"} />
      </button>
      <span aria-live="polite">{result && LABELS[result]}</span>
    </span>
  );
}

export function Id({ id, what = "id" }: { id: string; what?: string }) {
  return (
    <span className="id">
      <code>{id}</code>
      <CopyButton text={id} what={what} />
    </span>
  );
}

export function Secret({ secret }: { secret: string }) {
  return (
    <div className="secret">
      <Id id={secret} what="secret" />
    </div>
  );
}
