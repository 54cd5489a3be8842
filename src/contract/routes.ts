import { ACCOUNT_ROUTES } from "./accounts.ts";
import { API_KEY_ROUTES } from "./api-keys.ts";
import { AUDIT_LOG_ROUTES } from "./audit-log.ts";
import { CATALOG_ROUTES } from "./catalog.ts";
import { DELIVERY_ROUTES } from "./deliveries.ts";
import { ENDPOINT_ROUTES } from "./endpoints.ts";
import { EVENT_ROUTES } from "./events.ts";
import { POLL_ROUTES } from "./polls.ts";
import { PROFILE_ROUTES } from "./profiles.ts";
import { REPLAY_ROUTES } from "./replays.ts";
import { SEARCH_ROUTES } from "./search.ts";
import { SERVICE_ROUTES } from "./service.ts";
import { SIGN_IN_ROUTES } from "./sign-ins.ts";
import { STATS_ROUTES } from "./stats.ts";

export const ROUTES = {
  ...EVENT_ROUTES,
  ...ENDPOINT_ROUTES,
  ...POLL_ROUTES,
  ...DELIVERY_ROUTES,
  ...REPLAY_ROUTES,
  ...PROFILE_ROUTES,
  ...ACCOUNT_ROUTES,
  ...API_KEY_ROUTES,
  ...SIGN_IN_ROUTES,
  ...CATALOG_ROUTES,
  ...STATS_ROUTES,
  ...SEARCH_ROUTES,
  ...SERVICE_ROUTES,
  ...AUDIT_LOG_ROUTES,
};

export type RouteKey = keyof typeof ROUTES;
