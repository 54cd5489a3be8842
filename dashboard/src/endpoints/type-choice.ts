import { useState } from "react";
import { TYPE_PATTERN, takesIn } from "../../../src/rules/event-types.ts";
import { distinct } from "../../../src/runtime/collections.ts";
import { useCatalog } from "../data/queries.ts";
import { mentions } from "../ui/FilterControls.tsx";

export type TypeChoice = ReturnType<typeof useTypeChoice>;

/** The event types picked in a form, and the box that both searches them and takes new ones. */
export function useTypeChoice(initial: string[]) {
  const catalog = useCatalog().data ?? [];
  const [chosen, setChosen] = useState(initial);
  const [text, setText] = useState("");

  /** A plain word, or part of a catalogued type, is taken for a search. */
  const isSurelyType = (word: string) =>
    word.endsWith("*") ||
    catalog.some(({ type }) => type === word) ||
    (/[.:/]./.test(word) && !catalog.some(({ type, description }) => mentions(word, type, description)));
  const words = text.split(/[\s,]+/).filter(Boolean);
  const isList = words.length === 1 || text.includes(",") || words.every(isSurelyType);
  const addable = isList && words.every((word) => TYPE_PATTERN.test(word)) ? words : [];
  const meant = addable.every(isSurelyType) ? addable : [];

  // With nothing chosen, what was typed and never added is the choice, unless the catalog suggests a misspelling.
  const isPlausible = (word: string) =>
    catalog.length === 0 || catalog.some(({ type }) => takesIn(word, type));
  const intended = chosen.length === 0 && meant.every(isPlausible) ? meant : chosen;
  const added = intended.filter((pattern) => !initial.includes(pattern));
  const removed = initial.filter((pattern) => !intended.includes(pattern));

  return {
    chosen,
    text,
    setText,
    /** What the text could be added as, if asked for by name. */
    addable,
    /** Whether Enter adds it. */
    isMeant: meant.length > 0,
    intended,
    isEdited: added.length + removed.length > 0,
    add: (patterns: string[]) => setChosen(distinct([...chosen, ...patterns])),
    remove: (pattern: string) => setChosen(chosen.filter((old) => old !== pattern)),
    /** Makes this form's changes to the types that the endpoint has by now. Throws if they are unclear. */
    toSave(current: string[]): string[] {
      const loose = meant.find((word) => !intended.some((pattern) => takesIn(pattern, word)));
      if (loose)
        throw new Error(`${loose} is typed under Event types, but not added. Add it, or clear the box.`);
      if (intended.length === 0) throw new Error("Choose at least one event type.");
      return distinct([...current.filter((pattern) => !removed.includes(pattern)), ...added]);
    },
  };
}
