// The open dialog belongs to the page, not to the button that opened it. That button can go at any moment, when its
// row leaves a list, and would take a running action and its result with it.

import { type ReactNode, useEffect } from "react";
import { cell } from "../data/cell.ts";
import { type Session, SessionContext, useSession } from "../session/session.ts";

const opened = cell<{ dialog: ReactNode; session: Session } | undefined>(undefined);

export const closeDialog = () => opened.set(undefined);

export function DialogHost() {
  const shown = opened.useValue();
  useEffect(() => closeDialog, []);
  // It goes on acting for the account in which it was opened.
  return shown && <SessionContext value={shown.session}>{shown.dialog}</SessionContext>;
}

interface Props {
  label: ReactNode;
  className?: string;
  /** The dialog, with the props that it has at the moment of the click. */
  children: ReactNode;
}

export function DialogButton({ label, className = "button", children }: Props) {
  const session = useSession();
  return (
    <button
      type="button"
      className={className}
      aria-haspopup="dialog"
      onClick={() => opened.set({ dialog: children, session })}
    >
      {label}
    </button>
  );
}
