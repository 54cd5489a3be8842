import type { Environment } from "../../src/settings/settings.ts";
import { ADMIN_KEY, Api, ENCRYPTION_KEY, PUBLISH_KEY } from "./api.ts";
import { createStorage, type Database, type Storage } from "./storage.ts";

export interface NodeOptions {
  /** SQLite by default. */
  database?: Database;
  /** An earlier node's storage, instead of a fresh one. */
  storage?: Storage;
  /** Overrides settings; undefined unsets one. */
  env?: Environment;
}

export type LogLine = { level: number; msg: string } & Record<string, unknown>;

/** A running Relay, in this process or its own. */
export class RelayNode extends Api {
  readonly storage: Storage;
  /** Everything that it has logged so far. */
  readonly logs: LogLine[];

  constructor(url: string, storage: Storage, logs: LogLine[]) {
    super(url);
    this.storage = storage;
    this.logs = logs;
  }

  query<Row = Record<string, unknown>>(sql: string): Promise<Row[]> {
    return this.storage.query(sql);
  }
}

export async function prepareNode(options: NodeOptions): Promise<{ storage: Storage; env: Environment }> {
  const storage = options.storage ?? (await createStorage(options.database ?? "sqlite"));
  const env = {
    RELAY_PORT: "0",
    RELAY_ADMIN_KEY: ADMIN_KEY,
    RELAY_PUBLISH_KEY: PUBLISH_KEY,
    RELAY_ENCRYPTION_KEY: ENCRYPTION_KEY,
    RELAY_ALLOW_HTTP: "true",
    RELAY_ALLOWED_NETWORKS: "127.0.0.0/8,::1",
    ...storage.env,
    ...options.env,
  };
  return { storage, env };
}
