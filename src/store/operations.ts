import { findApiKey, knownSecrets, listApiKeys, revokeLeakedKey } from "./access/api-keys.ts";
import { keyCaller, signInCaller } from "./access/callers.ts";
import { ACTIONS, actOnce, findKeyedCall, replaceMemos } from "./access/keyed-calls.ts";
import { findMember, listMembers, putMember } from "./access/members.ts";
import { endSignIn, purgeSignIns, redeemLink } from "./access/sign-ins.ts";
import { findAccount, listAccounts, putAccount } from "./config/accounts.ts";
import { catalogModules, deleteEventType, listEventTypes, putEventType } from "./config/catalog.ts";
import {
  deleteEndpoint,
  endpointsWithinModules,
  findEndpoint,
  listEndpoints,
  updateEndpoint,
} from "./config/endpoints.ts";
import { eraseAccount, scrubFiles } from "./config/erase-account.ts";
import { deleteProfile, putProfile, readProfiles } from "./config/profiles.ts";
import { keyCheck, replaceCredentials, sealedWithOtherKeys, setKeyCheck } from "./config/secrets.ts";
import { findDelivery, listAttempts, listDeliveries } from "./log/deliveries.ts";
import { findEvent, listEvents, readEvents } from "./log/events.ts";
import { markHistory, purgeMarks } from "./log/marks-upkeep.ts";
import {
  eraseDeletedEndpoints,
  purgeDeliveries,
  purgeEvents,
  purgeKeyedCalls,
  purgeRejectedEvents,
} from "./log/purge.ts";
import { findRejectedEvent, listRejectedEvents } from "./log/rejected.ts";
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
import { settle } from "./queue/settle.ts";
import { readTarget } from "./queue/targets.ts";
import { headOfLine } from "./queue/turns.ts";
import { advanceReplays } from "./replays/advance.ts";
import { cancelReplay, findReplay, purgeReplays } from "./replays/replays.ts";
import { foldTallies, purgeRollups } from "./stats/rollups.ts";
import { readBacklog, readStats } from "./stats/stats.ts";

/** Everything that can be asked of storage, by how it is run. */
export const OPERATIONS = {
  /** The two writes that every event goes through. They have connections of their own. */
  group: { publish, settle },
  /** Each is one durable transaction. */
  write: {
    ...ACTIONS,
    actOnce,
    replaceMemos,
    claimLanes,
    releaseLanes,
    passLanes,
    markStopping,
    reapNodes,
    freeOrphanedLanes,
    leaveNodes,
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
    revokeLeakedKey,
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
    cancelReplay,
    advanceReplays,
    purgeReplays,
    purgeRejectedEvents,
    purgeKeyedCalls,
    purgeMarks,
    markHistory,
  },
  /** Quick reads, on which deliveries may wait; and the scrub, which needs the writer but no transaction. */
  lookup: {
    scrubFiles,
    ping,
    ownedLanes,
    nodeLoads,
    readLanes,
    readEvents,
    findEndpoint,
    readProfiles,
    readTarget,
    headOfLine,
    keyCaller,
    signInCaller,
    findAccount,
    findMember,
    findApiKey,
    findReplay,
    catalogModules,
    findKeyedCall,
  },
  /** Reads that may be slow, and so run apart from everything else. */
  list: {
    listEndpoints,
    endpointsWithinModules,
    knownSecrets,
    listRejectedEvents,
    findRejectedEvent,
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
