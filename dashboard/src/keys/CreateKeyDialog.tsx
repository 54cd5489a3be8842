import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Member } from "../../../src/client/index.ts";
import { useAction } from "../data/action.ts";
import { FULL_PAGE } from "../data/queries.ts";
import { useSession } from "../session/session.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { Field, Options } from "../ui/Field.tsx";
import { Loaded } from "../ui/States.tsx";
import { NewSecretDialog } from "./KeyDialogs.tsx";
import { ModulePicker, useModuleChoice } from "./ModulePicker.tsx";

const TITLE = "Create an API key";
const ACCESS = { "webhooks:read": "Read only", "webhooks:write": "Read, manage endpoints and replay" };

export function CreateKeyDialog({ account }: { account: string }) {
  const { relay, isOperator } = useSession();
  const members = useQuery({
    queryKey: ["members", account],
    queryFn: () => relay.members.listOwn(FULL_PAGE).all(),
    gcTime: 0,
    // Once the form is open, it and the secret that follows must stay whatever becomes of the members.
    staleTime: ({ state }) => (state.data?.length ? "static" : 0),
  });
  if (members.data?.length) return <KeyForm members={members.data} />;
  if (members.data && isOperator) return <FirstMemberDialog account={account} />;
  return (
    <Dialog title={TITLE} dismiss="Close">
      <Loaded query={members}>
        {() => (
          <p>
            Every key belongs to a member, and this account has none yet. Ask the provider of this service to
            add you as a member. Meanwhile webhooks are delivered as usual, and you can manage them here
            without a key.
          </p>
        )}
      </Loaded>
    </Dialog>
  );
}

function KeyForm({ members }: { members: Member[] }) {
  const { relay, me } = useSession();
  const [name, setName] = useState("");
  const [memberId, setMemberId] = useState(members.length === 1 ? members[0]?.id : "");
  const [access, setAccess] = useState("webhooks:read");
  const member = members.find(({ id }) => id === memberId);
  const modules = useModuleChoice(member?.modules ?? ["*"]);
  const [shownDoubt, setShownDoubt] = useState<string>();
  const isWarned = modules.doubt !== undefined && modules.doubt === shownDoubt;

  const create = useAction(async (options) => {
    if (modules.chosen.length === 0) throw new Error("Choose the events that the key reads.");
    const scopes = [access, ...modules.chosen.map((module) => `${module}:read`)];
    return relay.apiKeys.create({ member: member?.id ?? "", name: name.trim() || null, scopes }, options);
  });
  if (create.data) return <NewSecretDialog title="Key created" secret={create.data.secret} />;
  const run = modules.doubt && !isWarned ? () => setShownDoubt(modules.doubt) : create.run;

  return (
    <Dialog
      title={TITLE}
      confirm={isWarned ? "Create key anyway" : "Create key"}
      warning={isWarned ? modules.doubt : undefined}
      action={{ ...create, run }}
    >
      <Field label="Name">
        <input
          placeholder="Optional"
          maxLength={200}
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
      </Field>
      {!me.member && (
        <Field label="Member" hint="Who owns the key. It never reads more than they do.">
          <select required value={memberId} onChange={(event) => setMemberId(event.target.value)}>
            {members.length > 1 && <option value="">Choose a member</option>}
            {members
              .toSorted((a, b) => a.email.localeCompare(b.email))
              .map(({ id, email }) => (
                <option key={id} value={id}>
                  {email} ({id})
                </option>
              ))}
          </select>
        </Field>
      )}
      <Field label="Access">
        <select value={access} onChange={(event) => setAccess(event.target.value)}>
          <Options labels={ACCESS} />
        </select>
      </Field>
      <ModulePicker choice={modules} />
    </Dialog>
  );
}

function FirstMemberDialog({ account }: { account: string }) {
  const { relay } = useSession();
  const [id, setId] = useState("");
  const [email, setEmail] = useState("");
  const add = useAction(() => relay.members.put(account, id.trim(), { email, role: "owner" }));
  return (
    <Dialog title={TITLE} confirm="Add member" action={add}>
      <p>Every key belongs to a member, and this account has none yet. Add its owner first.</p>
      <Field label="Member id" hint="Their id in your application.">
        <input required spellCheck={false} value={id} onChange={(event) => setId(event.target.value)} />
      </Field>
      <Field label="Email" hint="Where notices about failing endpoints go.">
        <input required type="email" value={email} onChange={(event) => setEmail(event.target.value)} />
      </Field>
    </Dialog>
  );
}
