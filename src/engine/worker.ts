// The entry of every storage thread. It loads only the driver that it needs.

import type { Backend } from "../store/backend.ts";
import { type Role, serve } from "../store/thread.ts";
import { perform } from "./procedures.ts";

async function open(role: Role): Promise<Backend> {
  if ("file" in role) {
    const { openSqliteReader, openSqliteWriter } = await import("../store/sqlite/worker.ts");
    return (role.readonly ? openSqliteReader : openSqliteWriter)(role.file, perform);
  }
  const { openPostgres, openPostgresReader } = await import("../store/postgres/backend.ts");
  return role.listenUrl
    ? openPostgres(role.url, role.listenUrl, perform)
    : openPostgresReader(role.url, perform);
}

serve(open);
