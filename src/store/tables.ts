// The tables as queries see them; migrations.ts creates them. Times are Unix milliseconds.

import type { JSONColumnType } from "kysely";
import type { Closure } from "../rules/closures.ts";
import type { Credentials } from "../rules/credentials.ts";
import type { Health } from "../rules/health.ts";
import type { Outcome } from "../rules/outcome.ts";
import type { ProfileDefinition } from "../rules/profiles.ts";
import type { Sealed } from "../runtime/keyring.ts";

export interface Tables {
  meta: { name: string; value: string };
  accounts: AccountRow;
  profiles: { name: string; definition: JSONColumnType<ProfileDefinition> };
  endpoints: EndpointRow;
  /** `topic` is an account and one pattern of `event_types`, so that a publish finds its endpoints by key. */
  subscriptions: { topic: string; endpoint_id: string };
  /** Endpoints whose deliveries are still being erased. */
  deleted_endpoints: { id: string; account: string };
  nodes: { id: string; expires_at: number };
  lanes: LaneRow;
  queue: QueueRow;
  events: EventRow;
  deliveries: DeliveryRow;
  attempts: AttemptRow;
}

interface AccountRow {
  id: string;
  created_at: number;
}

interface EndpointRow extends Health {
  id: string;
  account: string;
  external_id: string | null;
  url: string;
  description: string | null;
  event_types: JSONColumnType<string[]>;
  profile: string;
  credentials: Sealed<Credentials>;
  max_concurrency: number;
  disabled_at: number | null;
  created_at: number;
  updated_at: number;
}

/** One for each endpoint: the row that is locked and owned. */
export interface LaneRow {
  endpoint_id: string;
  account: string;
  enabled: boolean;
  /** Raised by disabling. Queued deliveries of an earlier epoch are closed. */
  epoch: number;
  /** Raised by any change that bears on the next attempt, so that the owner reloads its settings. */
  version: number;
  owner: string | null;
  /** Null if the queue is empty, else no later than its first due time. It is not kept up while owned. */
  due_at: number | null;
}

interface DeliveryIdentity {
  id: string;
  account: string;
  endpoint_id: string;
  event_id: string;
  event_type: string;
  module: string;
  /** Of the event's data, in bytes. */
  size: number;
  retry_number: number;
  attempts: number;
  created_at: number;
  updated_at: number;
}

/** A pending delivery. It moves to `deliveries` when it ends. */
export interface QueueRow extends DeliveryIdentity {
  epoch: number;
  due_at: number;
}

/** A finished delivery; `updated_at` is when it ended. */
export interface DeliveryRow extends DeliveryIdentity {
  status: "succeeded" | "failed";
  closure: Closure | null;
  resent: boolean;
}

export interface EventRow {
  id: string;
  account: string;
  type: string;
  module: string;
  /** JSON text, exactly as it was published. */
  data: string;
  /** The account, a space and the key, so that many can be looked up at once. */
  idempotency_key: string | null;
  created_at: number;
}

export type AttemptRow = Omit<Outcome, "timings" | "retry_after"> &
  Outcome["timings"] & { delivery_id: string; number: number; started_at: number; url: string };
