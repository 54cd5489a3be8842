import type { ReactNode } from "react";
import { Icon } from "./Icon.tsx";

interface Props {
  title: string;
  /** Opens it on becoming true. The reader can still fold it. */
  isOpen?: boolean;
  children: ReactNode;
}

export function Disclosure({ title, isOpen, children }: Props) {
  return (
    <details open={isOpen}>
      <summary className="disclosure">
        <Icon name="next" />
        {title}
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
