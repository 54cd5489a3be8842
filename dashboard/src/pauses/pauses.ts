import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Endpoint, Pause, Replay } from "../../../src/client/index.ts";
import { CALM_MS, useAccountEndpoints, useChosenAccount, useKnownEndpoint } from "../data/queries.ts";
import { useSession } from "../session/session.ts";

export const PAUSE_TITLES: Record<Pause["scope"], string> = {
  service: "The whole service is paused",
  account: "This account is paused",
  endpoint: "This endpoint is paused",
};

export const PAUSER_NAMES: Record<Pause["paused_by"], string> = {
  operator: "the operator",
  customer: "someone in the account",
};

/** By any pause: its own, its account's or the service's. */
export const isPaused = (endpoint: Endpoint | undefined) => (endpoint?.pauses.length ?? 0) > 0;

export const useIsPaused = (endpointId: string) => isPaused(useKnownEndpoint(endpointId));

/** The pauses over everything on show: the service's, and that of the account in view. */
export function useWidePauses(): Pause[] {
  const { me } = useSession();
  const chosen = useChosenAccount().data?.pauses ?? [];
  return [...me.pauses, ...chosen.filter(({ scope }) => scope === "account")];
}

/** More would push the charts off the overview. */
const NARROW_PAGE = { paused: true, limit: 4 };

/** The first of the accounts and endpoints in view that have a pause of their own, which no banner tells of. */
export function useNarrowPauses(accountLimit = NARROW_PAGE.limit) {
  const { relay, account } = useSession();
  return useQuery({
    queryKey: ["narrow-pauses", account, accountLimit],
    queryFn: async () => ({
      accounts: account ? undefined : await relay.accounts.list({ ...NARROW_PAGE, limit: accountLimit }),
      endpoints: await relay.endpoints.list(NARROW_PAGE),
    }),
    placeholderData: keepPreviousData,
    refetchInterval: CALM_MS,
  }).data;
}

/**
 * How many of the endpoints that a replay covers are paused. A list across accounts
 * does not fetch every endpoint of each, and so knows of a whole account's replay only whether the service is paused.
 */
export function usePausedShare(replay: Replay | undefined): "all" | "some" | "none" | "unknown" {
  const { account, me } = useSession();
  const named = useKnownEndpoint(replay?.endpoint_id ?? undefined);
  const ofAccount = useAccountEndpoints().data;
  if (!replay) return "none";
  if (me.pauses.length > 0) return "all";
  const covered = (replay.endpoint_id ? named && [named] : account ? ofAccount : undefined)?.filter(
    ({ status }) => status === "enabled",
  );
  if (!covered) return "unknown";
  if (!covered.some(isPaused)) return "none";
  return covered.every(isPaused) ? "all" : "some";
}
