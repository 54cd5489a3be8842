import { useMutation, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { FULL_PAGE, useCatalog } from "../data/queries.ts";
import { useSession } from "../session/session.ts";
import { Dialog } from "../ui/Dialog.tsx";
import { Field, Options } from "../ui/Field.tsx";
import { NewSecretDialog } from "./KeyDialogs.tsx";

const ACCESS = { "webhooks:read": "Read only", "webhooks:write": "Read, manage endpoints and replay" };

export function CreateKeyDialog({ account, onClose }: { account: string; onClose: () => void }) {
  const { relay, me, isOperator } = useSession();
  const listId = useId();
  const [name, setName] = useState("");
  const [member, setMember] = useState(me.member?.id ?? "");
  const [access, setAccess] = useState("webhooks:read");
  const [modules, setModules] = useState("");
  const catalogued = useCatalog().data?.map((entry) => entry.module) ?? [];
  const known = [...new Set([...me.modules, ...catalogued])].filter((module) => module !== "*");
  const members = useQuery({
    queryKey: ["members", account],
    queryFn: () => relay.members.list(account, FULL_PAGE).all(),
    enabled: isOperator,
  });

  const create = useMutation({
    mutationFn: () => {
      const reads = modules
        .split(/[\s,]+/)
        .filter(Boolean)
        .map((module) => `${module}:read`);
      return relay.apiKeys.create({
        member: member.trim(),
        name: name.trim() || null,
        scopes: [access, ...reads],
      });
    },
  });
  if (create.data)
    return <NewSecretDialog title="Key created" secret={create.data.secret} onClose={onClose} />;

  return (
    <Dialog
      title="Create an API key"
      confirm="Create key"
      action={create}
      onSubmit={() => create.mutate()}
      onClose={onClose}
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
        <Field label="Member" hint="The id of the member who owns the key. It never reads more than they do.">
          <input
            list={listId}
            required
            spellCheck={false}
            value={member}
            onChange={(event) => setMember(event.target.value)}
          />
        </Field>
      )}
      <datalist id={listId}>
        {members.data?.map(({ id, email }) => (
          <option key={id} value={id}>
            {email}
          </option>
        ))}
      </datalist>
      <Field label="Access">
        <select value={access} onChange={(event) => setAccess(event.target.value)}>
          <Options labels={ACCESS} />
        </select>
      </Field>
      <Field
        label="Modules"
        hint={`Whose events it reads, separated by commas${known.length > 0 ? ` (${known.join(", ")})` : ""}, or * for all that its member has.`}
      >
        <input
          required
          spellCheck={false}
          value={modules}
          onChange={(event) => setModules(event.target.value)}
        />
      </Field>
    </Dialog>
  );
}
