import type { ReactNode } from "react";
import { LIMITS } from "../../../src/rules/limits.ts";
import { Field } from "./Field.tsx";
import { Loaded } from "./States.tsx";
import { LoadMore, type Pages } from "./Table.tsx";

interface Props<Item> {
  label: string;
  typed: string;
  onType: (typed: string) => void;
  /** What the server finds for the text. */
  pages: Pages<Item>;
  /** Each is a Choice. */
  children: (items: Item[]) => ReactNode;
}

/** A search box over a list that is too long for a select. */
export function Chooser<Item>({ label, typed, onType, pages, children }: Props<Item>) {
  return (
    <>
      <Field label={label}>
        <input
          value={typed}
          maxLength={LIMITS.searchLength}
          spellCheck={false}
          onChange={(event) => onType(event.target.value)}
        />
      </Field>
      <Loaded query={pages}>
        {(items) => (
          <>
            {items.length === 0 && typed.trim() && <p className="muted">Nothing matches.</p>}
            <ul className="options">{children(items)}</ul>
          </>
        )}
      </Loaded>
      <LoadMore pages={pages} />
    </>
  );
}

export function Choice({ name, note, onChoose }: { name: string; note?: string; onChoose: () => void }) {
  return (
    <li>
      <button type="button" className="choice" onClick={onChoose}>
        <strong>{name}</strong> {note && <span className="hint">{note}</span>}
      </button>
    </li>
  );
}
