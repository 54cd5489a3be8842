import {
  createApiKey,
  findApiKey,
  listApiKeys,
  revokeApiKey,
  revokeLeakedKey,
  rotateApiKey,
} from "./access/api-keys.ts";
import { keyCaller, signInCaller } from "./access/callers.ts";
import { findMember, listMembers, putMember, removeMember } from "./access/members.ts";
import { createLink, endSignIn, purgeSignIns, redeemLink } from "./access/sign-ins.ts";
import { findAccount, listAccounts, putAccount } from "./config/accounts.ts";
import { catalogModules, deleteEventType, listEventTypes, putEventType } from "./config/catalog.ts";
import {
  createEndpoint,
  deleteEndpoint,
  findEndpoint,
  listEndpoints,
  updateEndpoint,
} from "./config/endpoints.ts";
import { eraseAccount } from "./config/erase-account.ts";
import { deleteProfile, putProfile, readProfiles } from "./config/profiles.ts";
import { keyCheck, replaceCredentials, sealedWithOtherKeys, setKeyCheck } from "./config/secrets.ts";
import { findDelivery, listAttempts, listDeliveries } from "./log/deliveries.ts";
import { findEvent, listEvents, readEvents } from "./log/events.ts";
import { eraseDeletedEndpoints, purgeDeliveries, purgeEvents } from "./log/purge.ts";
import { deleteMail, postponeMail, takeMail } from "./notices/mail.ts";
import { oldestTransactionSeconds } from "./postgres/activity.ts";
import {
  freeOrphanedLanes,
  joinNodes,
  leaveNodes,
  markStopping,
  nodeLoads,
  ping,
  reapNodes,
  renewLease,
} from "./queue/nodes.ts";
import { drainOutbox } from "./queue/outbox.ts";
import { claimLanes, ownedLanes, passLanes, releaseLanes } from "./queue/ownership.ts";
import { publish } from "./queue/publish.ts";
import { readLanes } from "./queue/read-lanes.ts";
import { resend } from "./queue/resend.ts";
import { settle } from "./queue/settle.ts";
import { readTarget } from "./queue/targets.ts";
import { advanceReplays } from "./replays/advance.ts";
import { cancelReplay, createReplay, findReplay, purgeReplays } from "./replays/replays.ts";
import { foldTallies, purgeRollups } from "./stats/rollups.ts";
import { readBacklog, readStats } from "./stats/stats.ts";

/** Everything that can be asked of storage, by how it is run. */
export const OPERATIONS = {
  /** The two writes that every event goes through. They have connections of their own. */
  group: { publish, settle },
  /** Each is one durable transaction. */
  write: {
    resend,
    claimLanes,
    releaseLanes,
    passLanes,
    markStopping,
    reapNodes,
    freeOrphanedLanes,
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
    putAccount,
    eraseAccount,
    putMember,
    removeMember,
    createApiKey,
    rotateApiKey,
    revokeApiKey,
    revokeLeakedKey,
    createLink,
    redeemLink,
    endSignIn,
    purgeSignIns,
    putEventType,
    deleteEventType,
    takeMail,
    postponeMail,
    deleteMail,
    drainOutbox,
    foldTallies,
    purgeRollups,
    createReplay,
    cancelReplay,
    advanceReplays,
    purgeReplays,
  },
  /** Quick reads, on which deliveries may wait. */
  lookup: {
    ping,
    ownedLanes,
    nodeLoads,
    readLanes,
    readEvents,
    findEndpoint,
    readProfiles,
    readTarget,
    keyCaller,
    signInCaller,
    findAccount,
    findMember,
    findApiKey,
    findReplay,
    catalogModules,
  },
  /** Reads that may be slow, and so run apart from everything else. */
  list: {
    listEndpoints,
    listEvents,
    findEvent,
    listDeliveries,
    findDelivery,
    listAttempts,
    sealedWithOtherKeys,
    listAccounts,
    listMembers,
    listApiKeys,
    listEventTypes,
    readStats,
    readBacklog,
    oldestTransactionSeconds,
  },
  /** Writes that must not wait for a connection. */
  lease: { joinNodes, renewLease },
};
