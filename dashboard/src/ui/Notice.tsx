import type { ReactNode } from "react";
import { TONE_ICONS, type Tone } from "./Badge.tsx";
import { Icon } from "./Icon.tsx";

interface Props {
  tone: Tone;
  title?: ReactNode;
  actions?: ReactNode;
  /** Read out as it appears. */
  isAlert?: boolean;
  children?: ReactNode;
}

export function Notice({ tone, title, actions, isAlert, children }: Props) {
  return (
    <div className={`notice ${tone}`} role={isAlert ? "alert" : undefined}>
      <Icon name={TONE_ICONS[tone]} />
      <div className="notice-text">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {actions && <div className="actions">{actions}</div>}
    </div>
  );
}
