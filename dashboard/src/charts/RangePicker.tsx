import { useFilters } from "../data/filters.ts";
import { Segments } from "../ui/Segments.tsx";

export function RangePicker() {
  const [{ range = "24h" }, change] = useFilters();
  return (
    <Segments
      label="Time range"
      labels={{ "1h": "1h", "24h": "24h", "7d": "7d", "30d": "30d" }}
      value={range}
      onChange={(next) => change({ range: next })}
    />
  );
}
