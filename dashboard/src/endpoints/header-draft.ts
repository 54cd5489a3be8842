import type { Endpoint } from "../../../src/client/index.ts";
import { useWriteOnly } from "./write-only.ts";

export interface HeaderRow {
  name: string;
  value: string;
}

export type HeaderDraft = ReturnType<typeof useHeaderDraft>;

export function useHeaderDraft(endpoint: Endpoint | undefined, url: string) {
  const saved = endpoint?.header_names ?? [];
  const blank = saved.map((name): HeaderRow => ({ name, value: "" }));
  const draft = useWriteOnly(endpoint, url, saved.length > 0, blank);
  const rows = draft.value;

  return {
    ...draft,
    saved,
    /** Undefined leaves them as they are. `current` is the names that the endpoint has by now. */
    toSave(current: string[]) {
      if (draft.isKept) return undefined;
      const isListed = (name: string) => [...saved, ...rows.map((row) => row.name.trim())].includes(name);
      const unseen = current.find((name) => !isListed(name));
      if (unseen === undefined) return headersOf(rows);
      throw new Error(
        `The header ${unseen} has been added since you opened this, and saving would remove it. Enter it here too, or cancel and edit again.`,
      );
    },
  };
}

function headersOf(rows: HeaderRow[]): Record<string, string> | null {
  const headers = new Map<string, string>();
  for (const row of rows) {
    const [name, value] = [row.name.trim(), row.value.trim()];
    if (!name && !value) continue;
    if (!name) throw new Error("A header has a value but no name.");
    if (!value) throw new Error(`Enter a value for the header ${name}, or remove it.`);
    if (headers.has(name)) throw new Error(`The header ${name} is given twice.`);
    headers.set(name, value);
  }
  return headers.size > 0 ? Object.fromEntries(headers) : null;
}
