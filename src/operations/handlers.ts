import type { ROUTES } from "../contract/routes.ts";
import { deliveryHandlers } from "./deliveries.ts";
import { endpointHandlers } from "./endpoints.ts";
import { eventHandlers } from "./events.ts";
import type { Handlers } from "./handler.ts";
import { profileHandlers } from "./profiles.ts";

export const HANDLERS: Handlers<typeof ROUTES> = {
  ...eventHandlers,
  ...endpointHandlers,
  ...deliveryHandlers,
  ...profileHandlers,
};
