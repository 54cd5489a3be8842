import type { ReactNode } from "react";
import { TONE_ICONS, type Tone } from "./Badge.tsx";
import { Icon, type IconName } from "./Icon.tsx";

interface Props {
  tone: Tone;
  icon?: IconName;
  title?: ReactNode;
  actions?: ReactNode;
  /** Read out as it appears. */
  isAlert?: boolean;
  children?: ReactNode;
}

export function Notice({ tone, icon, title, actions, isAlert, children }: Props) {
  return (
    <div className={`notice ${tone}`} role={isAlert ? "alert" : undefined}>
      <Icon name={icon ?? TONE_ICONS[tone]} />
      <div className="notice-text">
        {title && <strong>{title}</strong>}
        {children && <div>{children}</div>}
      </div>
      {actions && <div className="actions">{actions}</div>}
    </div>
  );
}
