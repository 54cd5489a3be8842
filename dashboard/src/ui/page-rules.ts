// Two rules that hold for every control, and so are kept in one place for the whole page.

/**
 * The first click of a double click often changes the page. The second would then press whatever has come under the
 * pointer: the next row's button, or one that dismisses a secret.
 */
export function ignoreSecondClicks(): void {
  const ignore = (event: MouseEvent) => {
    if (event.detail < 2 || !(event.target as Element).closest("button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignore, { capture: true });
}

/** When the focused control is removed, a browser sends the keyboard back to the top. This keeps it in the dialog or page. */
export function keepFocus(): void {
  let focused: Element | undefined;
  addEventListener("focusin", (event) => {
    focused = event.target as Element;
  });
  new MutationObserver(() => {
    if (focused?.isConnected === false && document.activeElement === document.body) focusHeading();
  }).observe(document.body, { childList: true, subtree: true });
}

/** Focuses the page's heading, or the dialog that covers it. An iframe never takes its host's focus. */
export function focusHeading(): void {
  const heading = document.querySelector<HTMLElement>("dialog[open]") ?? document.querySelector("h1");
  if (document.hasFocus()) heading?.focus({ preventScroll: true });
}
