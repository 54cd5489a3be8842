import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import type { Endpoint, Page } from "../../../src/client/index.ts";
import { firstUnread, modulesReached } from "../../../src/rules/modules.ts";
import { useSession } from "../session/session.ts";
import type { Range } from "./filters.ts";

/** Quick enough to watch a retry land. */
export const LIVE_MS = 2000;
/** For what costs more to fetch, or changes slowly. */
export const CALM_MS = 5000;
/** The API's largest page. */
export const FULL_PAGE = { limit: 250 };

export function usePages<Item>(
  key: unknown[],
  fetchPage: (cursor: string | undefined) => PromiseLike<Page<Item>>,
  everyMs = LIVE_MS,
) {
  const { account } = useSession();
  return useInfiniteQuery({
    queryKey: ["pages", account, ...key],
    queryFn: async ({ pageParam }) => fetchPage(pageParam),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.data),
    // A refresh fetches every open page, so a longer list is refreshed less often.
    refetchInterval: ({ state }) => everyMs * (state.data?.pages.length ?? 1),
  });
}

export function useStats(range: Range = "24h", endpointId?: string) {
  const { relay, account } = useSession();
  return useQuery({
    queryKey: ["stats", account, range, endpointId],
    queryFn: () => relay.stats({ range, endpoint_id: endpointId }),
    refetchInterval: CALM_MS,
  });
}

/** All of an account's endpoints. Across accounts there is no bound, so only the newest. */
export function useEndpoints() {
  const { relay, account } = useSession();
  return useQuery({
    queryKey: ["endpoints", account],
    queryFn: async () => {
      const listing = relay.endpoints.list(FULL_PAGE);
      if (account) return listing.all();
      // A page of large endpoints ends early, so the newest can take several.
      const newest: Endpoint[] = [];
      for await (const endpoint of listing) if (newest.push(endpoint) === FULL_PAGE.limit) break;
      return newest;
    },
    refetchInterval: CALM_MS,
  });
}

/** An endpoint that another record names. It is fetched alone only if the list lacks it. */
export function useKnownEndpoint(id: string): Endpoint | undefined {
  const { relay, account } = useSession();
  const endpoints = useEndpoints();
  const listed = endpoints.data?.find((endpoint) => endpoint.id === id);
  const alone = useQuery({
    queryKey: ["endpoint", account, id],
    queryFn: () => relay.endpoints.get(id),
    enabled: endpoints.isSuccess && !listed,
  });
  return listed ?? alone.data;
}

export function useEvent(id: string) {
  const { relay, account } = useSession();
  return useQuery({
    queryKey: ["event", account, id],
    queryFn: () => relay.events.get(id),
    staleTime: Infinity,
  });
}

export function useCatalog() {
  const { relay } = useSession();
  return useQuery({
    queryKey: ["catalog"],
    queryFn: async () =>
      (await relay.eventTypes.list(FULL_PAGE).all()).sort((a, b) => (a.type < b.type ? -1 : 1)),
    staleTime: 60_000,
  });
}

/** Whether the caller may subscribe to these patterns, and so manage an endpoint that has them. */
export function useMayReach(): (patterns: string[]) => boolean {
  const { me, canWrite } = useSession();
  const modules = new Map(useCatalog().data?.map(({ type, module }) => [type, module]));
  return (patterns) =>
    canWrite && (me.modules.includes("*") || !firstUnread(me.modules, modulesReached(patterns, modules)));
}
