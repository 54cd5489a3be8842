import { randomBytes, randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { adminKey, encryptionKey, listOf, type Parser } from "./parsers.ts";
import { SettingError } from "./setting-error.ts";

export const ADMIN_KEY_FILE = "admin-key";
export const ENCRYPTION_KEY_FILE = "encryption-key";
const SERVER_FILE = "server.json";
const MOVED_FILE = "moved-to-postgresql";

/** What a running server leaves in its folder, for the client commands beside it. */
export interface ServerRecord {
  url: string;
  /** False when its admin key came from the environment, so that one in the folder is stale. */
  uses_folder_key: boolean;
  witness_port: number;
  witness_secret: string;
}

/** The folder that holds the SQLite file and the keys that Relay made for itself. */
export class DataFolder {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
    onDisk(() => {
      fs.mkdirSync(path, { recursive: true, mode: 0o700 });
      fs.accessSync(path, fs.constants.W_OK);
    });
  }

  adminKeys(): string[] {
    const file = join(this.#path, ADMIN_KEY_FILE);
    return keysIn(file, "RELAY_ADMIN_KEY", adminKey, randomBytes(24).toString("hex"));
  }

  encryptionKeys(): Buffer[] {
    const file = join(this.#path, ENCRYPTION_KEY_FILE);
    // In this order, because a racing first start writes its key before its database.
    if (fs.existsSync(join(this.#path, "relay.db")) && !fs.existsSync(file)) {
      throw new SettingError(
        `RELAY_ENCRYPTION_KEY is not set and ${file} is missing, but the database beside it needs the key it was made with; set the variable or restore the file`,
      );
    }
    return keysIn(file, "RELAY_ENCRYPTION_KEY", encryptionKey, randomBytes(32).toString("base64"));
  }
}

/** Returns a function that removes the record. */
export function recordServer(folder: string, record: ServerRecord): () => void {
  const file = join(folder, SERVER_FILE);
  onDisk(() => {
    fs.writeFileSync(`${file}.tmp`, `${JSON.stringify(record)}\n`, { mode: 0o600, flush: true });
    fs.renameSync(`${file}.tmp`, file);
  });
  return () => fs.rmSync(file, { force: true });
}

export function readServerRecord(folder: string): ServerRecord | undefined {
  return onDisk(() => JSON.parse(readIfThere(join(folder, SERVER_FILE)) ?? "null") ?? undefined);
}

/** Keeps a server from starting on a folder whose pending deliveries PostgreSQL now has too. */
export function markMoved(folder: string): void {
  const text =
    "relay copy moved this store to PostgreSQL. Relay does not start here while this file exists.\n";
  onDisk(() => createOnce(join(folder, MOVED_FILE), text));
}

export function isMoved(folder: string): boolean {
  return fs.existsSync(join(folder, MOVED_FILE));
}

export function refuseMoved(folder: string): void {
  if (!isMoved(folder)) return;
  const file = join(folder, MOVED_FILE);
  throw new SettingError(
    `RELAY_DATA_DIR (${folder}) was moved to PostgreSQL by relay copy, and would send its pending deliveries a second time; set RELAY_DATABASE_URL, or to go back on purpose, without what has happened there since, stop the nodes on PostgreSQL and delete ${file}`,
  );
}

/** Unlike a starting server, this makes no key where there is none. */
export function readAdminKey(folder: string): string | undefined {
  const file = join(folder, ADMIN_KEY_FILE);
  return listOf(adminKey)(onDisk(() => readIfThere(file)) ?? "", `RELAY_ADMIN_KEY in ${file}`)[0];
}

function readIfThere(file: string): string | undefined {
  try {
    return fs.readFileSync(file, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

function keysIn<T>(file: string, variable: string, parse: Parser<T>, freshKey: string): T[] {
  const text = onDisk(() => {
    if (!fs.existsSync(file)) createOnce(file, `${freshKey}\n`);
    return fs.readFileSync(file, "utf8");
  });
  const name = `${variable} in ${file}`;
  const keys = listOf(parse)(text, name);
  if (keys.length === 0) throw new SettingError(`${name} is empty; set the variable or restore the file`);
  return keys;
}

/** A link appears whole and never replaces a file, so racing starts all end up with the winner's key. */
function createOnce(file: string, text: string): void {
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    fs.writeFileSync(draft, text, { mode: 0o600, flush: true });
    fs.linkSync(draft, file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    fs.rmSync(draft, { force: true });
  }
  const folder = fs.openSync(dirname(file), "r");
  try {
    fs.fsyncSync(folder);
  } finally {
    fs.closeSync(folder);
  }
}

function onDisk<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    const reason = (cause as Error).message;
    throw new SettingError(`RELAY_DATA_DIR (--data-dir) must be a folder Relay can use: ${reason}`, {
      cause,
    });
  }
}
