import { type ReactNode, useEffect } from "react";
import { cell } from "../data/cell.ts";
import { messageOf } from "../data/errors.ts";
import { TONE_ICONS, type Tone } from "./Badge.tsx";
import { Icon } from "./Icon.tsx";

/** Long enough to follow a link. A refusal stays until it is dismissed, since nothing else on the page tells of it. */
const SHOWN_MS = 10_000;

const latest = cell<{ message: ReactNode; tone: Tone } | undefined>(undefined);
const dismiss = () => latest.set(undefined);

export function toast(message: ReactNode, tone: Tone = "good"): void {
  latest.set({ message, tone });
}

export const toastError = (error: Error) => toast(messageOf(error), "bad");

export function Toast() {
  const shown = latest.useValue();
  useEffect(() => dismiss, []);
  useEffect(() => {
    const timer = shown?.tone === "good" ? setTimeout(dismiss, SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);

  return (
    <div role="status">
      {shown && (
        <div className={`toast ${shown.tone}`}>
          <Icon name={TONE_ICONS[shown.tone]} />
          <p>{shown.message}</p>
          <button type="button" className="button quiet square small" aria-label="Dismiss" onClick={dismiss}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
