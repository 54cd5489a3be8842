import type { ROUTES } from "../contract/routes.ts";
import { accountHandlers } from "./accounts.ts";
import { apiKeyHandlers } from "./api-keys.ts";
import { auditLogHandlers } from "./audit-log.ts";
import { catalogHandlers } from "./catalog.ts";
import { deliveryHandlers } from "./deliveries.ts";
import { endpointHandlers } from "./endpoints.ts";
import { eventHandlers } from "./events.ts";
import type { Handlers } from "./handler.ts";
import { serviceHandlers } from "./pauses.ts";
import { pollHandlers } from "./polls.ts";
import { profileHandlers } from "./profiles.ts";
import { replayHandlers } from "./replays.ts";
import { searchHandlers } from "./search.ts";
import { signInHandlers } from "./sign-ins.ts";
import { statsHandlers } from "./stats.ts";

export const HANDLERS: Handlers<typeof ROUTES> = {
  ...eventHandlers,
  ...endpointHandlers,
  ...pollHandlers,
  ...deliveryHandlers,
  ...replayHandlers,
  ...profileHandlers,
  ...accountHandlers,
  ...apiKeyHandlers,
  ...signInHandlers,
  ...catalogHandlers,
  ...statsHandlers,
  ...searchHandlers,
  ...serviceHandlers,
  ...auditLogHandlers,
};
