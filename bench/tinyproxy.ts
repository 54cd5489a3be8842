import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../test/support/ports.ts";
import { tempFolder } from "./databases.ts";
import { startChild } from "./processes.ts";
import type { Defer } from "./scope.ts";

/** It has a thread for each tunnel, and by default keeps any beyond 100 waiting. */
const MOST_TUNNELS = 5000;

export async function startTinyproxy(defer: Defer) {
  const port = await freePort();
  const file = join(tempFolder(defer), "tinyproxy.conf");
  const settings = [
    `Port ${port}`,
    "Listen 127.0.0.1",
    `MaxClients ${MOST_TUNNELS}`,
    "BasicAuth relay bench",
  ];
  writeFileSync(file, `${settings.join("\n")}\n`);
  const child = startChild("tinyproxy", ["-d", "-c", file], process.env);
  defer(() => child.stop("SIGKILL"));

  const proxy = { url: `http://relay:bench@127.0.0.1:${port}`, tunnels: 0 };
  child.onLine((line) => {
    if (line.includes("Established connection")) proxy.tunnels++;
  });
  await child.says(/Accepting connections/);
  return proxy;
}
