import { useNavigate, useSearch } from "@tanstack/react-router";
import { parseDuration } from "../../../src/rules/duration.ts";

export const RANGES = {
  "1h": "Last hour",
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
};
export type Range = keyof typeof RANGES;

export const STATUSES = { succeeded: "Succeeded", pending: "Pending", failed: "Failed" };

/** Everything that the URL's query holds. */
export interface Filters {
  account?: string;
  range?: Range;
  status?: keyof typeof STATUSES;
  type?: string;
  endpoint?: string;
  /** An ISO time, or a duration back from now. */
  since?: string;
  until?: string;
  q?: string;
}

export function filtersIn(query: Record<string, unknown>): Filters {
  const text = (name: string) => (query[name] ? String(query[name]) : undefined);
  const oneOf = <Options extends object>(name: string, options: Options) =>
    Object.keys(options).find((option) => option === query[name]) as keyof Options | undefined;
  return {
    ...query,
    range: oneOf("range", RANGES),
    status: oneOf("status", STATUSES),
    type: text("type"),
    endpoint: text("endpoint"),
    since: text("since"),
    until: text("until"),
    q: text("q"),
  };
}

export function useFilters(): [Filters, (changes: Filters) => void] {
  const filters: Filters = useSearch({ strict: false });
  const navigate = useNavigate();
  const change = (changes: Filters) =>
    void navigate({ to: ".", search: (old) => ({ ...old, ...changes }), replace: true, resetScroll: false });
  return [filters, change];
}

/** The time filter as a list's query. Call it for each request, so that "last hour" moves along. */
export function updatedWithin({ since, until }: Filters) {
  const timeOf = (moment: string | undefined) => {
    const back = moment === undefined ? undefined : parseDuration(moment);
    return back === undefined ? moment : new Date(Date.now() - back).toISOString();
  };
  return { updated_after: timeOf(since), updated_before: timeOf(until) };
}
