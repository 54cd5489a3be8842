import { SettingError } from "../settings/setting-error.ts";
import { type Store, storeOn } from "./store.ts";

/** Opens the store and brings its schema up to date. Only the database in use has its driver loaded. */
export async function openStore({
  databaseUrl,
  databaseListenUrl,
  dataDir,
}: {
  databaseUrl?: string;
  databaseListenUrl?: string;
  dataDir: string;
}): Promise<Store> {
  try {
    if (databaseUrl === undefined)
      return storeOn(await (await import("./sqlite/backend.ts")).openSqlite(dataDir));
    return storeOn(
      await (await import("./postgres/backend.ts")).openPostgres(databaseUrl, databaseListenUrl),
    );
  } catch (error) {
    const setting = databaseUrl === undefined ? `RELAY_DATA_DIR (${dataDir})` : "RELAY_DATABASE_URL";
    const { message, code } = ((error as Error).cause ?? error) as NodeJS.ErrnoException;
    throw new SettingError(`${setting} cannot be used: ${message || code}`);
  }
}
