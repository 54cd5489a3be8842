import { useQuery } from "@tanstack/react-query";
import { useLocation, useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { FULL_PAGE } from "../data/queries.ts";
import { useSession } from "../session/session.ts";
import { Dialog, DialogButton } from "../ui/Dialog.tsx";
import { Field } from "../ui/Field.tsx";
import { Icon } from "../ui/Icon.tsx";
import { Loaded } from "../ui/States.tsx";

export function AccountSwitcher() {
  const { relay, account } = useSession();
  const chosen = useQuery({
    queryKey: ["account", account],
    queryFn: () => (account ? relay.accounts.get(account) : null),
  });
  return (
    <DialogButton
      className="who switcher"
      label={
        <>
          <span className="visually-hidden">Switch account: </span>
          <strong className="clip">{chosen.data?.name ?? account ?? "All accounts"}</strong>
          <span>Operator</span>
          <Icon name="unfold" />
        </>
      }
    >
      {(close) => <AccountDialog onClose={close} />}
    </DialogButton>
  );
}

function AccountDialog({ onClose }: { onClose: () => void }) {
  const { relay } = useSession();
  const navigate = useNavigate();
  const section = useLocation().pathname.split("/")[1];
  const [typed, setTyped] = useState("");
  const accounts = useQuery({ queryKey: ["accounts"], queryFn: async () => relay.accounts.list(FULL_PAGE) });
  const wanted = typed.trim();
  const matches = (accounts.data?.data ?? []).filter(({ id, name }) =>
    `${id} ${name ?? ""}`.toLowerCase().includes(wanted.toLowerCase()),
  );
  const exact = matches.find(({ id }) => id === wanted);

  function choose(account: string | undefined) {
    // The open record and the filters belong to the account being left.
    void navigate({ to: section === "replays" ? "/" : (`/${section}` as "/"), search: { account } });
    onClose();
  }

  const option = (id: string | undefined, name: string, note = id) => (
    <li key={id}>
      <button type="button" onClick={() => choose(id)}>
        <strong className="clip">{name}</strong> <span className="muted clip">{note}</span>
      </button>
    </li>
  );

  return (
    <Dialog
      title="Switch account"
      onClose={onClose}
      onSubmit={() => choose(wanted ? ((exact ?? matches[0])?.id ?? wanted) : undefined)}
    >
      <Field
        label="Account name or id"
        hint={accounts.data?.has_more && "Only the newest are listed. Type the whole id of any other."}
      >
        <input value={typed} onChange={(event) => setTyped(event.target.value)} spellCheck={false} />
      </Field>
      <Loaded query={accounts}>
        {() => (
          <ul className="options">
            {!wanted && option(undefined, "All accounts", "The whole service")}
            {matches.map(({ id, name }) => option(id, name ?? id, name ? id : ""))}
            {wanted && !exact && option(wanted, wanted, "Open by this id")}
          </ul>
        )}
      </Loaded>
    </Dialog>
  );
}
