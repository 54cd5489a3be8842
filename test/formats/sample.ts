// A sample is a database as a release left it. Each stored format has a folder, named by its number.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Database } from "../support/storage.ts";

const ROOT = fileURLToPath(new URL(".", import.meta.url));

/** The role that the PostgreSQL samples allow to call `relay.publish()`. */
export const APPLICATION_ROLE = "sample_application";

/** How a receiver checks a request. `described` is the format of the sample's own profile. */
export type Scheme = "standard" | "relay" | "ed25519" | "described";

export interface SampleEndpoint {
  id: string;
  /** Where its requests arrive. No two endpoints share one. */
  path: string;
  scheme: Scheme;
  /** Everything that signs, newest first. For Ed25519, the public key. */
  secrets: string[];
  headers: Record<string, string>;
  ordered: boolean;
  /** The events that it has yet to get, from the queue and then from the outbox, oldest first. */
  owed: string[];
}

/** What the database alone does not tell. */
export interface SampleRecord {
  /** When the sample was finished, in Unix milliseconds. */
  time: number;
  /** Of the receiver that the endpoints' URLs name. */
  origin: string;
  encryptionKey: string;
  accounts: string[];
  endpoints: SampleEndpoint[];
  /** API keys' secrets and customers' sign-ins, each with the text that `/me` answered. */
  callers: { token: string; me: string }[];
  unusedLink: string;
  operatorSignIn: string;
  /** Publishes with an idempotency key, each with the event that it made. */
  keyed: { body: string; id: string }[];
  /** The text that the release answered to the operator's GET of each path. */
  answers: { path: string; account?: string; text: string }[];
}

export function sampleFormats(): string[] {
  return readdirSync(ROOT).filter((name) => /^\d+$/.test(name));
}

export function sampleFiles(format: string, database: Database) {
  const folder = join(ROOT, format);
  return {
    folder,
    data: join(folder, database === "sqlite" ? "sqlite.db.gz" : "postgres.sql"),
    record: join(folder, `${database}.json`),
  };
}
