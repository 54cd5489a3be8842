import { useQuery } from "@tanstack/react-query";
import type { Event, Relay } from "../../../src/client/index.ts";
import { takesIn } from "../../../src/rules/event-types.ts";
import { useSession } from "../session/session.ts";

/** This many of the newest events are fetched. */
export const RECENT = 100;
/** Each pattern costs a request. With more than this, they are looked for among the account's newest events. */
export const MOST_LISTS = 5;

/** Which events an endpoint that is being edited would get. */
export interface EventScope {
  patterns: string[];
  /** The endpoint's, if it exists already. */
  account?: string;
}

/** Newest first. */
export function useRecentEvents({ patterns, account }: EventScope) {
  const session = useSession();
  // The operator may be looking at all accounts.
  const relay = session.isOperator && account ? session.relay.forAccount(account) : session.relay;
  return useQuery({
    queryKey: ["recent-events", account ?? session.account, patterns],
    queryFn: () => recentEvents(relay, patterns),
    structuralSharing: false,
  });
}

async function recentEvents(relay: Relay, patterns: string[]): Promise<Event[]> {
  const asked = patterns.length > MOST_LISTS ? ["*"] : patterns;
  const lists = asked.map((type) => relay.events.list({ type, limit: RECENT }));
  // An erased event has no data to try anything on.
  const found = (await Promise.all(lists)).flatMap((page) => page.data).filter((event) => !event.erased_at);
  return [...new Map(found.map((event) => [event.id, event])).values()]
    .filter(({ type }) => patterns.some((pattern) => takesIn(pattern, type)))
    .sort((a, b) => (a.id < b.id ? 1 : -1))
    .slice(0, RECENT);
}
