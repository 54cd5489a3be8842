interface Props<Value extends string> {
  label: string;
  labels: Record<Value, string>;
  value: Value;
  onChange: (value: Value) => void;
}

export function Segments<Value extends string>({ label, labels, value, onChange }: Props<Value>) {
  return (
    <fieldset className="segments" aria-label={label}>
      {(Object.keys(labels) as Value[]).map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {labels[option]}
        </button>
      ))}
    </fieldset>
  );
}
