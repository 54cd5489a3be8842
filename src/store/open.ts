import { refuseMoved } from "../settings/data-folder.ts";
import { SettingError } from "../settings/setting-error.ts";
import { openSqlite } from "./sqlite/backend.ts";
import { type Store, storeOn } from "./store.ts";
import { startThread } from "./thread.ts";

interface Location {
  databaseUrl?: string;
  databaseListenUrl?: string;
  dataDir: string;
}

/** Opens the store, and brings its schema up to date. */
export async function openStore({
  databaseUrl: url,
  databaseListenUrl: listenUrl,
  dataDir,
}: Location): Promise<Store> {
  if (url === undefined) refuseMoved(dataDir);
  try {
    return storeOn(
      await (url === undefined ? openSqlite(dataDir) : startThread("postgres", { url, listenUrl })),
    );
  } catch (error) {
    const setting = url === undefined ? `RELAY_DATA_DIR (${dataDir})` : "RELAY_DATABASE_URL";
    const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    throw new SettingError(`${setting} cannot be used: ${message || code}`);
  }
}
