import { type AriaAttributes, cloneElement, type ReactElement, type ReactNode, useId } from "react";
import { FieldRefusal, useRefusalOf } from "./FieldRefusal.tsx";

interface Props {
  label: string;
  hint?: ReactNode;
  /** The API's name for it. A refusal of that is shown here. */
  param?: string;
  children: ReactElement<AriaAttributes & { id?: string }>;
}

export function Field({ label, hint, param, children }: Props) {
  const id = useId();
  const refusal = useRefusalOf(param);
  const [refusalId, hintId] = [`${id}-refusal`, `${id}-hint`];
  const describedBy = [refusal && refusalId, hint && hintId].filter(Boolean).join(" ") || undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, {
        id,
        "aria-describedby": describedBy,
        ...(refusal && { "aria-invalid": true }),
      })}
      <FieldRefusal id={refusalId} message={refusal} />
      {hint && (
        <p id={hintId} className="hint">
          {hint}
        </p>
      )}
    </div>
  );
}

interface CheckboxProps {
  label: string;
  hint?: ReactNode;
  isChecked: boolean;
  onChange: (isChecked: boolean) => void;
}

export function Checkbox({ label, hint, isChecked, onChange }: CheckboxProps) {
  const id = useId();
  return (
    <div className="field checkbox">
      <input
        id={id}
        type="checkbox"
        aria-describedby={hint ? `${id}-hint` : undefined}
        checked={isChecked}
        onChange={(event) => onChange(event.target.checked)}
      />
      <label htmlFor={id}>{label}</label>
      {hint && (
        <p id={`${id}-hint`} className="hint">
          {hint}
        </p>
      )}
    </div>
  );
}

/** A select's options, from labels by value. */
export function Options({ labels }: { labels: Record<string, string> }) {
  return Object.entries(labels).map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}
