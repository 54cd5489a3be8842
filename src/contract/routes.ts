import { DELIVERY_ROUTES } from "./deliveries.ts";
import { ENDPOINT_ROUTES } from "./endpoints.ts";
import { EVENT_ROUTES } from "./events.ts";
import { PROFILE_ROUTES } from "./profiles.ts";

export const ROUTES = { ...EVENT_ROUTES, ...ENDPOINT_ROUTES, ...DELIVERY_ROUTES, ...PROFILE_ROUTES };

export type RouteKey = keyof typeof ROUTES;
