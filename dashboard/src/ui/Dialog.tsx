import { type FormEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { createPortal } from "react-dom";
import { Refused } from "./States.tsx";

interface Props {
  title: string;
  onClose: () => void;
  onSubmit?: () => void;
  /** The words on the button that submits. */
  confirm?: string;
  dismiss?: string;
  isDangerous?: boolean;
  /** The call that submitting makes. */
  action?: { isPending: boolean; error: Error | null };
  children: ReactNode;
}

/** A modal that is open for as long as it is mounted. */
export function Dialog({ title, onClose, onSubmit, confirm, dismiss, isDangerous, action, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing, unlike removing, gives the focus back to what opened it.
    return () => element?.close();
  }, []);

  function submit(event: FormEvent) {
    event.preventDefault();
    if (!action?.isPending) onSubmit?.();
  }

  return createPortal(
    <dialog ref={dialog} aria-labelledby={titleId} onClose={(event) => event.currentTarget.open || onClose()}>
      <form onSubmit={submit}>
        <h2 id={titleId}>{title}</h2>
        <div className="dialog-body stack">{children}</div>
        <Refused error={action?.error ?? null} />
        <div className="dialog-foot">
          <button type="button" className="button" onClick={onClose}>
            {dismiss ?? "Cancel"}
          </button>
          {confirm && (
            <button
              type="submit"
              className={`button ${isDangerous ? "danger" : "primary"}`}
              aria-disabled={action?.isPending}
            >
              {confirm}
            </button>
          )}
        </div>
      </form>
    </dialog>,
    document.body,
  );
}

interface ButtonProps {
  label: ReactNode;
  className?: string;
  children: (close: () => void) => ReactNode;
}

export function DialogButton({ label, className = "button", children }: ButtonProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={className} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && children(() => setOpen(false))}
    </>
  );
}
