import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort } from "./ports.ts";
import { temporaryFolder } from "./storage.ts";
import { waitFor } from "./wait.ts";

export type ProxyProgram = "tinyproxy" | "microsocks";

export const PROXY_LOGIN = { username: "relay", password: "proxy-password" };

/** The proxies that tests can run here, for `describe.each`. In CI that must be both. */
export const proxyPrograms = (["tinyproxy", "microsocks"] as const).filter((program) => {
  if ((process.env.PATH ?? "").split(delimiter).some((folder) => existsSync(join(folder, program))))
    return true;
  const gap = `No test can run through ${program}: it is not installed. Run \`sudo apt-get install tinyproxy-bin microsocks\`.`;
  if (process.env.CI === "true") throw new Error(`CI must run every test.\n${gap}`);
  console.warn(gap);
  return false;
});

/** A real proxy on loopback, which asks for PROXY_LOGIN, until the test ends. `config` is more lines for tinyproxy. */
export async function startProxy(program: ProxyProgram, config = "") {
  const port = await freePort();
  const { username, password } = PROXY_LOGIN;
  const file = join(temporaryFolder(), "tinyproxy.conf");
  writeFileSync(
    file,
    `Listen 127.0.0.1\nPort ${port}\nLogLevel Connect\nBasicAuth ${username} ${password}\n${config}\n`,
  );
  const args =
    program === "tinyproxy"
      ? ["-d", "-c", file]
      : ["-i", "127.0.0.1", "-p", String(port), "-u", username, "-P", password];

  let log = "";
  let child = await start();
  onTestFinished(kill);

  async function start() {
    const started = spawn(program, args);
    for (const output of [started.stdout, started.stderr]) output.on("data", (chunk) => (log += chunk));
    await waitFor(`${program} to listen`, () => isListening(port));
    return started;
  }
  async function kill() {
    if (child.kill("SIGKILL")) await once(child, "exit");
  }

  const protocol = program === "tinyproxy" ? ("http" as const) : ("socks5" as const);
  return {
    url: `${protocol}://${username}:${password}@127.0.0.1:${port}`,
    settings: { protocol, host: "127.0.0.1", port, login: PROXY_LOGIN, resolves: false },
    /** Each `host:port` that it has been asked for. */
    tunnels: () => [...log.matchAll(/(?:CONNECT|connected to) (\S+:\d+)/g)].map(([, target]) => target),
    kill,
    /** The system still accepts its connections. */
    freeze: () => child.kill("SIGSTOP"),
    async restart() {
      child = await start();
    },
  };
}

function isListening(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
