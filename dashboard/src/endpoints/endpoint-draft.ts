import { useState } from "react";
import type { Endpoint } from "../../../src/client/index.ts";
import { filterToSave } from "./FilterEditor.tsx";

export type EndpointDraft = ReturnType<typeof draftOf>;

/** An endpoint's plain fields, as their controls hold them. */
function draftOf(endpoint: Endpoint | undefined) {
  return {
    url: endpoint?.url ?? "",
    description: endpoint?.description ?? "",
    max_concurrency: String(endpoint?.max_concurrency ?? ""),
    profile: endpoint?.profile ?? "",
    rate_limit: String(endpoint?.rate_limit ?? ""),
    ordered: endpoint?.ordered ?? false,
    filter: endpoint?.filter?.text ?? "",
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
      return {
        url: edited("url", String),
        description: edited("description", (typed) => typed.trim() || null),
        max_concurrency: edited("max_concurrency", Number),
        profile: edited("profile", String),
        rate_limit: edited("rate_limit", (typed) => (typed ? Number(typed) : null)),
        ordered: edited("ordered", Boolean),
        filter: edited("filter", filterToSave),
      };
    },
  };
}
