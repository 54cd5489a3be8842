import { existsSync, readFileSync } from "node:fs";
import { isIP } from "node:net";

const PATH =
  process.platform === "win32" ? `${process.env.SystemRoot}\\System32\\drivers\\etc\\hosts` : "/etc/hosts";

/** The addresses of each name in the system's hosts file. */
export function readHostsFile(): Map<string, string[]> {
  return parseHosts(existsSync(PATH) ? readFileSync(PATH, "utf8") : "");
}

export function parseHosts(text: string): Map<string, string[]> {
  const hosts = new Map<string, string[]>();
  for (const line of text.toLowerCase().split("\n")) {
    const [address = "", ...names] = line.replace(/#.*/s, "").trim().split(/\s+/);
    if (!isIP(address)) continue;
    for (const name of names) hosts.set(name, [...(hosts.get(name) ?? []), address]);
  }
  return hosts;
}
