// A data folder as backups and copies read it: from outside the server, and changing nothing.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { Keyring, type Sealed, UnknownKeyError } from "../../runtime/keyring.ts";
import { ADMIN_KEY_FILE, ENCRYPTION_KEY_FILE } from "../../settings/data-folder.ts";
import { encryptionKey, listOf } from "../../settings/parsers.ts";

export const DATABASE_FILE = "relay.db";

/** The paths of the keys that Relay generated. One that the operator set has no file. */
export interface KeyFiles {
  RELAY_ADMIN_KEY: string | undefined;
  RELAY_ENCRYPTION_KEY: string | undefined;
}

export function requireDatabase(dataDir: string): string {
  const file = join(dataDir, DATABASE_FILE);
  if (existsSync(file)) return file;
  throw new Error(`${dataDir} holds no Relay database; name the data folder with --data-dir`);
}

export function openSource(dataDir: string): Database.Database {
  return new Database(requireDatabase(dataDir), { readonly: true });
}

export function keyFilesOf(dataDir: string, source: Database.Database): KeyFiles {
  const [admin, encryption] = [join(dataDir, ADMIN_KEY_FILE), join(dataDir, ENCRYPTION_KEY_FILE)];
  return {
    RELAY_ADMIN_KEY: existsSync(admin) ? admin : undefined,
    RELAY_ENCRYPTION_KEY: existsSync(encryption) && opens(encryption, source) ? encryption : undefined,
  };
}

/** After a rotation the generated key is still in the folder, and reads nothing. */
function opens(keyFile: string, source: Database.Database): boolean {
  const keys = listOf(encryptionKey)(readFileSync(keyFile, "utf8"), `RELAY_ENCRYPTION_KEY in ${keyFile}`);
  const check = source
    .prepare<[], Sealed<null>>("select value from meta where name = 'key_check'")
    .pluck()
    .get();
  try {
    if (check) new Keyring(keys).open(check);
    return true;
  } catch (error) {
    if (error instanceof UnknownKeyError) return false;
    throw error;
  }
}
