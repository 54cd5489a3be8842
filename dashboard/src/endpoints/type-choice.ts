import { useState } from "react";
import { TYPE_PATTERN } from "../../../src/rules/event-types.ts";
import { useCatalog } from "../data/queries.ts";
import { mentions } from "../ui/FilterControls.tsx";
import { covers } from "./type-tree.ts";

export type TypeChoice = ReturnType<typeof useTypeChoice>;

/** The event types picked in a form, and the box that both searches them and takes new ones. */
export function useTypeChoice(initial: string[]) {
  const catalog = useCatalog().data ?? [];
  const [chosen, setChosen] = useState(initial);
  const [{ text, wasSearch }, setBox] = useState({ text: "", wasSearch: false });
  const typed = text.split(/[\s,]+/).filter(Boolean);
  const patterns = typed.every((each) => TYPE_PATTERN.test(each)) ? typed : [];

  function choose(next: string[]) {
    setChosen([...new Set(next)]);
    setBox({ text, wasSearch: true });
  }

  // A type that was typed but never added is still meant, unless the text served as a search.
  const isPartial =
    catalog.some(({ type, description }) => mentions(text, type, description)) &&
    !catalog.some(({ type }) => type === text.trim());

  return {
    chosen,
    text,
    patterns,
    toSave: wasSearch || isPartial ? chosen : [...new Set([...chosen, ...patterns])],
    setText: (next: string) => setBox({ text: next, wasSearch: false }),
    add: (added: string[]) =>
      choose([...chosen.filter((old) => !added.some((each) => covers(each, old))), ...added]),
    remove: (pattern: string) => choose(chosen.filter((old) => old !== pattern)),
  };
}
