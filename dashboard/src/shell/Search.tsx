import { useNavigate } from "@tanstack/react-router";
import { type FormEvent, useEffect, useRef } from "react";
import { TYPE_PATTERN } from "../../../src/rules/event-types.ts";
import { useSession } from "../session/session.ts";
import { Icon } from "../ui/Icon.tsx";
import { toast } from "../ui/Toast.tsx";

const RECORDS = [
  ["dlv_", "/deliveries/$id"],
  ["evt_", "/events/$id"],
  ["ep_", "/endpoints/$id"],
  ["rpl_", "/replays/$id"],
] as const;

export function Search() {
  const { relay, isOperator } = useSession();
  const navigate = useNavigate();
  const input = useRef<HTMLInputElement>(null);

  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent) => {
      const isBusy = document.activeElement?.closest("input, textarea, select, dialog");
      if (event.key !== "/" || event.ctrlKey || event.metaKey || isBusy) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  async function open(id: string) {
    // An id from a support request may belong to any account.
    const search = { account: undefined };
    const to = RECORDS.find(([prefix]) => id.startsWith(prefix))?.[1];
    if (to) return navigate({ to, params: { id }, search });
    if (id.startsWith("key_")) return navigate({ to: "/keys", search: { ...search, q: id } });
    const account = isOperator && (await relay.accounts.get(id).catch(() => undefined));
    if (account) return navigate({ to: "/", search: { account: id } });
    if (TYPE_PATTERN.test(id)) return navigate({ to: "/events", search: { type: id } });
    toast("Search takes an event type, or an id that starts with evt_, dlv_, ep_, rpl_ or key_.", "bad");
  }

  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    // An id copied from a log often brings its quotes along.
    const id = input.current?.value.replace(/^[\s"']+|[\s"',]+$/g, "");
    event.currentTarget.reset();
    if (id) void open(id);
  }

  return (
    <search className="search">
      <form onSubmit={submit}>
        <Icon name="search" />
        <input
          ref={input}
          type="search"
          aria-label="Search by id"
          aria-keyshortcuts="/"
          placeholder="Find any id or event type"
          spellCheck={false}
        />
        <kbd aria-hidden>/</kbd>
      </form>
    </search>
  );
}
