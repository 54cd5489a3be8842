import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import type { Environment } from "../../src/settings/settings.ts";
import { type LogLine, type NodeOptions, prepareNode, RelayNode } from "./node.ts";
import { waitFor } from "./wait.ts";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface Program {
  /** The lines printed so far. */
  stdout: string[];
  stderr: string[];
  exited: Promise<Exit>;
  /** Sends the signal at once, and resolves when the program has ended. */
  kill(signal: NodeJS.Signals): Promise<Exit>;
  /** Waits for a line on stdout. Throws if the program ends without printing one. */
  printed(pattern: RegExp): Promise<string>;
}

/** Runs a program until the test ends, without the developer's own `RELAY_` variables. */
export function runProgram(
  command: string,
  args: string[],
  env: Environment = {},
  onLine?: (line: string) => void,
): Program {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("RELAY_"));
  const child = spawn(command, args, { env: { ...Object.fromEntries(inherited), ...env } });
  const stdout: string[] = [];
  const stderr: string[] = [];
  createInterface(child.stderr).on("line", (line) => stderr.push(line));
  createInterface(child.stdout).on("line", (line) => {
    stdout.push(line);
    onLine?.(line);
  });

  let hasEnded = false;
  const exited = once(child, "close").then(([code, signal]): Exit => {
    hasEnded = true;
    return { code, signal };
  });
  const kill = (signal: NodeJS.Signals) => {
    child.kill(signal);
    return exited;
  };
  const printed = (pattern: RegExp) => {
    const what = () => `${pattern} in:\n${[...stdout, ...stderr].join("\n")}`;
    return waitFor(what, () => {
      const line = stdout.find((candidate) => pattern.test(candidate));
      if (!line && hasEnded) throw new Error(`The program ended without ${what()}`);
      return line;
    });
  };
  onTestFinished(async () => {
    await kill("SIGKILL");
  });
  return { stdout, stderr, exited, kill, printed };
}

/** Runs the built `relay` command. */
export function runRelay(args: string[], env?: Environment, onLine?: (line: string) => void): Program {
  return runProgram(process.execPath, [MAIN, ...args], env, onLine);
}

export type RelayProcess = RelayNode & Program;

/** Starts the real `relay serve`, on the system's clock, until the test ends. */
export async function spawnRelay(options: NodeOptions & { args?: string[] } = {}): Promise<RelayProcess> {
  const { storage, env } = await prepareNode(options);
  const logs: LogLine[] = [];
  const program = runRelay(["serve", ...(options.args ?? [])], env, (line) => logs.push(JSON.parse(line)));
  const { url } = JSON.parse(await program.printed(/Relay is listening/));
  return Object.assign(new RelayNode(url, storage, logs), program);
}
