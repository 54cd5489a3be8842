import { useRouter } from "@tanstack/react-router";
import {
  type FormEvent,
  type ReactNode,
  type SyntheticEvent,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import type { Action } from "../data/action.ts";
import { closeDialog } from "./DialogHost.tsx";
import { FormError } from "./FieldRefusal.tsx";
import { Notice } from "./Notice.tsx";
import { Refused } from "./States.tsx";

interface Props {
  title: string;
  /** What submitting does. While that is under way the dialog stays, or its result would be lost. */
  action?: Action;
  /** The words on the button that submits. */
  confirm?: string;
  dismiss?: string;
  isDangerous?: boolean;
  /** Shown by the buttons, where it cannot scroll out of sight. */
  warning?: string;
  /** For what cannot be shown again. Only its button closes it, not Escape or Back. */
  isSticky?: boolean;
  children: ReactNode;
}

/** A modal, for a DialogButton to open. */
export function Dialog({ title, action, confirm, dismiss, isDangerous, warning, isSticky, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const router = useRouter();
  const [invalid, setInvalid] = useState<Error>();
  const [triedToLeave, setTriedToLeave] = useState(false);
  const isPending = action?.isPending === true;
  const isHeld = isPending || isSticky;
  const error = invalid ?? action?.error ?? null;
  const [isErrorAtField, setErrorAtField] = useState(false);

  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // The browser would choose the dialog's body if that is long enough to scroll, and typing would go nowhere.
    element?.querySelector<HTMLElement>("input, select, textarea, button:not(.segments *)")?.focus();
    // Closing, unlike removing, gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  useLayoutEffect(() => setErrorAtField(error !== null && showRefusedField(dialog.current)), [error]);
  useEffect(() => (isHeld ? undefined : router.subscribe("onBeforeNavigate", closeDialog)), [isHeld, router]);

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const problem = showInvalidField(event.currentTarget);
    setInvalid(problem);
    setTriedToLeave(false);
    if (!problem) action?.run();
  }

  /** Escape has closed it. A browser does not always let a page prevent that, so it is undone instead. */
  function onClose({ currentTarget }: SyntheticEvent<HTMLDialogElement>) {
    if (currentTarget.open) return;
    if (!isHeld) return closeDialog();
    currentTarget.showModal();
    setTriedToLeave(true);
  }

  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <form onSubmit={submit} noValidate>
        <h2 id={titleId}>{title}</h2>
        <div className="dialog-body stack">
          <FormError value={error}>{children}</FormError>
        </div>
        {!isErrorAtField && <Refused error={error} />}
        {warning && (
          <Notice tone="warn" isAlert>
            {warning}
          </Notice>
        )}
        {isPending && triedToLeave && (
          <Notice tone="neutral" isAlert>
            This is already under way. Its result will show in a moment.
          </Notice>
        )}
        <div className="dialog-foot">
          <button
            type="button"
            className="button"
            onClick={isPending ? () => setTriedToLeave(true) : closeDialog}
          >
            {dismiss ?? "Cancel"}
          </button>
          {confirm && (
            <button
              type="submit"
              className={`button ${isDangerous ? "danger" : "primary"}`}
              aria-disabled={isPending}
            >
              {confirm}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

/** False if no field shows the refusal. */
function showRefusedField(dialog: HTMLElement | null): boolean {
  const refusal = dialog?.querySelector(".refusal");
  if (!refusal) return false;
  refusal.closest("details")?.setAttribute("open", "");
  refusal.parentElement?.querySelector<HTMLElement>("input, select, textarea, button")?.focus();
  refusal.scrollIntoView({ block: "nearest" });
  return true;
}

/** The browser's own check says nothing at all of a field in a folded section. */
function showInvalidField(form: HTMLFormElement): Error | undefined {
  const field = form.querySelector<HTMLInputElement>(":is(input, select, textarea):invalid");
  if (!field) return undefined;
  field.closest("details")?.setAttribute("open", "");
  field.focus();
  return new Error(`${field.labels?.[0]?.textContent ?? field.ariaLabel}: ${field.validationMessage}`);
}
