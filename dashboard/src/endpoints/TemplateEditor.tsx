import { useMemo, useState } from "react";
import { RawJson } from "../../../src/client/index.ts";
import { Template, TemplateError } from "../../../src/wire/template.ts";
import { Field } from "../ui/Field.tsx";
import { Notice } from "../ui/Notice.tsx";
import type { EventScope } from "./recent-events.ts";
import { TemplatePreview } from "./TemplatePreview.tsx";
import { STARTERS, type Starter } from "./template-starters.ts";

/** Of the trimmed text, which is what is saved, so that the preview has the bytes of a delivery. */
function check(text: string): { template?: Template; problem?: string } {
  const json = text.trim();
  if (json === "") return {};
  try {
    JSON.parse(json);
    return { template: new Template(json) };
  } catch (error) {
    const { message } = error as Error;
    return {
      problem: `The template ${error instanceof TemplateError ? message : `is not JSON: ${message}`}.`,
    };
  }
}

/** The text as typed, so that no number is rounded. Throws if it is not a template. */
export function templateToSave(text: string): RawJson | null {
  const { template, problem } = check(text);
  if (problem) throw new Error(problem);
  return template ? new RawJson(text.trim()) : null;
}

interface Props extends EventScope {
  text: string;
  onChange: (text: string) => void;
}

export function TemplateEditor({ text, onChange, ...scope }: Props) {
  const { template, problem } = useMemo(() => check(text), [text]);
  const isEmpty = text.trim() === "";
  return (
    <>
      <Starters text={text} onChange={onChange} />
      <Field
        label="Body to send"
        param="template"
        hint="JSON that is sent, and signed, in place of the event. In its strings, {{id}}, {{type}}, {{timestamp}} and paths such as {{data.customer.name}} are filled in."
      >
        <textarea
          rows={isEmpty ? 3 : 9}
          spellCheck={false}
          autoCapitalize="off"
          placeholder='{"text": "{{data.customer.name}} paid", "amount": "{{data.amount}}"}'
          aria-invalid={problem !== undefined}
          value={text}
          onChange={(event) => onChange(event.target.value)}
        />
      </Field>
      {problem && (
        <div role="status">
          <Notice tone="warn">{problem}</Notice>
        </div>
      )}
      {!isEmpty && <TemplatePreview template={template} {...scope} />}
    </>
  );
}

function Starters({ text, onChange }: Pick<Props, "text" | "onChange">) {
  const [chosen, setChosen] = useState<Starter>();
  const [asked, setAsked] = useState<Starter>();
  const isOwnWork = text.trim() !== "" && !STARTERS.some((starter) => starter.text === text);
  function start(starter: Starter) {
    onChange(starter.text);
    setChosen(starter);
    setAsked(undefined);
  }

  return (
    <div className="field">
      <fieldset className="actions" aria-label="Starting points">
        <span className="hint">Start from</span>
        {STARTERS.map((starter) => (
          <button
            key={starter.name}
            type="button"
            className="button small"
            onClick={() => (isOwnWork ? setAsked(starter) : start(starter))}
          >
            {starter.name}
          </button>
        ))}
      </fieldset>
      {asked && (
        <Notice
          tone="warn"
          isAlert
          actions={
            <>
              <button type="button" className="button small" onClick={() => start(asked)}>
                Replace it
              </button>
              <button type="button" className="button small" onClick={() => setAsked(undefined)}>
                Keep mine
              </button>
            </>
          }
        >
          Starting from {asked.name} discards the template below.
        </Notice>
      )}
      {chosen && text.trim() !== "" && <p className="hint">{chosen.advice}</p>}
    </div>
  );
}
