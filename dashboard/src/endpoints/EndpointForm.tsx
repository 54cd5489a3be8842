import { useMutation, useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import type { Endpoint } from "../../../src/client/index.ts";
import { stringifyJson } from "../../../src/wire/raw-json.ts";
import { FULL_PAGE } from "../data/queries.ts";
import { useSession } from "../session/session.ts";
import { Dialog, DialogButton } from "../ui/Dialog.tsx";
import { Disclosure } from "../ui/Disclosure.tsx";
import { Checkbox, Field, Options } from "../ui/Field.tsx";
import { Icon } from "../ui/Icon.tsx";
import { toast } from "../ui/Toast.tsx";
import { FilterEditor, filterToSave } from "./FilterEditor.tsx";
import { HeadersEditor } from "./HeadersEditor.tsx";
import { useHeaderDraft } from "./header-draft.ts";
import { TypePicker } from "./TypePicker.tsx";
import { useTypeChoice } from "./type-choice.ts";

const SIGNINGS = { "": "A shared secret (HMAC)", ed25519: "A public key (Ed25519)" };

export function AddEndpointButton() {
  const { account, canWrite } = useSession();
  if (!canWrite) return null;
  return (
    <DialogButton
      className="button primary"
      label={
        <>
          <Icon name="plus" />
          Add endpoint
        </>
      }
    >
      {(close) =>
        account ? (
          <EndpointForm onClose={close} />
        ) : (
          <Dialog title="Add endpoint" dismiss="Close" onClose={close}>
            <p>
              An endpoint belongs to one account. Switch to an account first; typing a new id there starts a
              new one.
            </p>
          </Dialog>
        )
      }
    </DialogButton>
  );
}

/** Adds an endpoint, or edits the one it is given. */
export function EndpointForm({ endpoint, onClose }: { endpoint?: Endpoint; onClose: () => void }) {
  const { relay, isOperator } = useSession();
  const navigate = useNavigate();
  const [opened] = useState(endpoint);
  const types = useTypeChoice(opened?.event_types ?? []);
  const [draft, setDraft] = useState({
    url: opened?.url ?? "",
    description: opened?.description ?? "",
    max_concurrency: String(opened?.max_concurrency ?? ""),
    profile: opened?.profile ?? "",
    rate_limit: String(opened?.rate_limit ?? ""),
    signing: "",
  });
  const [ordered, setOrdered] = useState(opened?.ordered ?? false);
  const [filter, setFilter] = useState(opened?.filter?.text ?? "");
  const headers = useHeaderDraft(opened, draft.url);
  const bind = (name: keyof typeof draft) => ({
    value: draft[name],
    onChange: (event: { target: { value: string } }) => setDraft({ ...draft, [name]: event.target.value }),
  });
  const profiles = useQuery({
    queryKey: ["profiles"],
    queryFn: () => relay.profiles.list(FULL_PAGE).all(),
    enabled: isOperator,
  });

  const save = useMutation({
    mutationFn: async () => {
      if (types.toSave.length === 0) throw new Error("Choose at least one event type.");
      const fields = {
        url: draft.url,
        event_types: types.toSave,
        description: draft.description.trim() || null,
        max_concurrency: draft.max_concurrency ? Number(draft.max_concurrency) : undefined,
        profile: (isOperator && draft.profile) || undefined,
        ordered,
        rate_limit: draft.rate_limit ? Number(draft.rate_limit) : null,
        filter: filterToSave(filter),
        headers: headers.toSave(),
      };
      if (!opened)
        return relay.endpoints.create({ ...fields, signing: draft.signing ? "ed25519" : undefined });
      // Someone else may have edited it since the form opened. Saving its types, even
      // unchanged, is what repairs an endpoint whose subscriber lost access.
      const { event_types } = await relay.endpoints.get(opened.id);
      return relay.endpoints.update(opened.id, { event_types, ...changedFrom(opened, fields) });
    },
    onSuccess: ({ id, signing }) => {
      onClose();
      toast(
        endpoint
          ? "Endpoint saved."
          : `Endpoint added. Give your server its ${signing === "ed25519" ? "public key" : "signing secret"}, then send a test.`,
      );
      if (!endpoint) void navigate({ to: "/endpoints/$id", params: { id } });
    },
  });

  return (
    <Dialog
      title={endpoint ? "Edit endpoint" : "Add endpoint"}
      confirm={endpoint ? "Save changes" : "Add endpoint"}
      action={save}
      onSubmit={() => save.mutate()}
      onClose={onClose}
    >
      <Field label="URL">
        <input
          inputMode="url"
          placeholder="https://example.com/webhooks"
          spellCheck={false}
          required
          {...bind("url")}
        />
      </Field>
      <Field label="Description">
        <input placeholder="Optional" maxLength={1000} {...bind("description")} />
      </Field>
      <TypePicker choice={types} />
      <Disclosure title="Filter" isOpen={Boolean(opened?.filter)}>
        <FilterEditor text={filter} onChange={setFilter} patterns={types.toSave} account={opened?.account} />
      </Disclosure>
      <Disclosure title="Headers" isOpen={headers.saved.length > 0}>
        <HeadersEditor draft={headers} />
      </Disclosure>
      <Disclosure title="Advanced">
        <Checkbox
          label="Deliver in order"
          hint="One at a time. A failing delivery holds the rest until it succeeds or finally fails."
          isChecked={ordered}
          onChange={setOrdered}
        />
        <Field label="Rate limit" hint="The most requests a second. The rest wait their turn.">
          <input type="number" min={1} max={100_000} step="any" placeholder="None" {...bind("rate_limit")} />
        </Field>
        <Field
          label="Concurrency"
          hint={
            ordered
              ? "Has no effect while delivering in order."
              : "The most requests that your server gets at once."
          }
        >
          <input
            type="number"
            min={1}
            max={1000}
            placeholder="50"
            required={endpoint !== undefined}
            {...bind("max_concurrency")}
          />
        </Field>
        {!endpoint && (
          <Field label="Signing" hint="What your server checks requests with. It cannot be changed later.">
            <select {...bind("signing")}>
              <Options labels={SIGNINGS} />
            </select>
          </Field>
        )}
        {isOperator && (
          <Field label="Profile" hint="The wire format, and the rules for timeouts, retries and disabling.">
            <select {...bind("profile")}>
              {!endpoint && <option value="">The server's default</option>}
              {profiles.data?.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </Field>
        )}
      </Disclosure>
    </Dialog>
  );
}

function changedFrom<Fields extends object>(endpoint: Endpoint, fields: Fields): Partial<Fields> {
  const changed = Object.entries(fields).filter(
    ([name, value]) =>
      !(name in endpoint) || stringifyJson(value) !== stringifyJson(endpoint[name as keyof Endpoint]),
  );
  return Object.fromEntries(changed) as Partial<Fields>;
}
