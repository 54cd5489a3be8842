import {
  createEndpoint,
  deleteEndpoint,
  findEndpoint,
  listEndpoints,
  updateEndpoint,
} from "./config/endpoints.ts";
import { deleteProfile, putProfile, readProfiles } from "./config/profiles.ts";
import { keyCheck, replaceCredentials, sealedWithOtherKeys, setKeyCheck } from "./config/secrets.ts";
import { findDelivery, listAttempts, listDeliveries } from "./log/deliveries.ts";
import { findEvent, listEvents, readEvents } from "./log/events.ts";
import { eraseDeletedEndpoints, purgeDeliveries, purgeEvents } from "./log/purge.ts";
import { joinNodes, leaveNodes, ping, reapNodes, renewLease } from "./queue/nodes.ts";
import { claimLanes, ownedLanes, releaseLanes } from "./queue/ownership.ts";
import { publish } from "./queue/publish.ts";
import { readLanes } from "./queue/read-lanes.ts";
import { resend } from "./queue/resend.ts";
import { settle } from "./queue/settle.ts";

/** Everything that can be asked of storage, by how it is run. */
export const OPERATIONS = {
  /** Each is one durable transaction. */
  write: {
    publish,
    settle,
    resend,
    claimLanes,
    releaseLanes,
    reapNodes,
    leaveNodes,
    createEndpoint,
    updateEndpoint,
    deleteEndpoint,
    replaceCredentials,
    keyCheck,
    setKeyCheck,
    putProfile,
    deleteProfile,
    purgeDeliveries,
    purgeEvents,
    eraseDeletedEndpoints,
  },
  /** Quick reads, on which deliveries may wait. */
  lookup: { ping, ownedLanes, readLanes, readEvents, findEndpoint, readProfiles },
  /** Reads that may be slow, and so run apart from everything else. */
  list: {
    listEndpoints,
    listEvents,
    findEvent,
    listDeliveries,
    findDelivery,
    listAttempts,
    sealedWithOtherKeys,
  },
  /** Writes that must not wait for a connection. */
  lease: { joinNodes, renewLease },
};
