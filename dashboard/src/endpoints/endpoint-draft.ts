import { useState } from "react";
import type { Endpoint } from "../../../src/client/index.ts";
import { filterToSave } from "./FilterEditor.tsx";
import { templateToSave } from "./TemplateEditor.tsx";

export type EndpointDraft = ReturnType<typeof draftOf>;

/** An endpoint's plain fields, as their controls hold them. */
function draftOf(endpoint: Endpoint | undefined) {
  return {
    kind: endpoint?.kind ?? "push",
    url: endpoint?.url ?? "",
    description: endpoint?.description ?? "",
    max_concurrency: String(endpoint?.max_concurrency ?? ""),
    profile: endpoint?.profile ?? "",
    rate_limit: String(endpoint?.rate_limit ?? ""),
    ordered: endpoint?.ordered ?? false,
    filter: endpoint?.filter?.text ?? "",
    template: endpoint?.template?.text ?? "",
  };
}

export function useEndpointDraft(endpoint: Endpoint | undefined) {
  const opened = draftOf(endpoint);
  const [draft, setDraft] = useState(opened);
  return {
    draft,
    change: (changes: Partial<EndpointDraft>) => setDraft({ ...draft, ...changes }),
    /** Only the fields that were edited, so that a save undoes nothing that someone else has done meanwhile. */
    edits() {
      const edited = <Name extends keyof EndpointDraft, Value>(
        name: Name,
        read: (typed: EndpointDraft[Name]) => Value,
      ) => (draft[name] === opened[name] ? undefined : read(draft[name]));
      const common = {
        description: edited("description", (typed) => typed.trim() || null),
        profile: edited("profile", String),
        filter: edited("filter", filterToSave),
      };
      // The rest may have been typed before the kind was chosen.
      if (draft.kind === "poll") return common;
      return {
        ...common,
        url: edited("url", String),
        max_concurrency: edited("max_concurrency", Number),
        rate_limit: edited("rate_limit", (typed) => (typed ? Number(typed) : null)),
        ordered: edited("ordered", Boolean),
        template: edited("template", templateToSave),
      };
    },
  };
}
