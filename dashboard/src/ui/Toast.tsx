import { type ReactNode, useEffect } from "react";
import { cell } from "../data/cell.ts";
import { messageOf } from "../data/errors.ts";
import { TONE_ICONS, type Tone } from "./Badge.tsx";
import { Icon } from "./Icon.tsx";

/** Long enough to read a refusal, or to follow a link. */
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
    const timer = shown && setTimeout(dismiss, SHOWN_MS);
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
