import { type ChildProcess, fork, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { Defer } from "./scope.ts";

export interface Child {
  process: ChildProcess;
  /** The first line of its output that matches. Rejects if it exits before printing one. */
  says(pattern: RegExp): Promise<string>;
  onLine(listener: (line: string) => void): void;
  stop(signal: NodeJS.Signals): Promise<void>;
}

/** Starts a process that does not outlive the benchmark. */
export function startChild(command: string, args: string[], env: NodeJS.ProcessEnv): Child {
  const child = spawn(command, args, { env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const abandon = () => child.kill("SIGKILL");
  process.once("exit", abandon);
  return {
    process: child,
    says(pattern) {
      return new Promise((resolve, reject) => {
        createInterface(child.stdout)
          .on("line", (line) => pattern.test(line) && resolve(line))
          .on("close", () => reject(new Error(`${command} ${args.join(" ")} exited before it was ready`)));
      });
    },
    onLine: (listener) => createInterface(child.stdout).on("line", listener),
    async stop(signal) {
      child.kill(signal);
      await exited;
      process.off("exit", abandon);
    },
  };
}

/** Starts a program of this folder that answers each message with a number. */
export function forkProgram(defer: Defer, file: string, args: string[] = []) {
  const child = fork(pathTo(file), args);
  defer(() => child.kill());
  const exited = once(child, "exit").then(() => Promise.reject(new Error(`${file} has exited`)));
  const answer = async () => Number((await Promise.race([once(child, "message"), exited]))[0]);
  return {
    /** What it says unasked, once it has started. */
    greeting: answer(),
    ask(question: string): Promise<number> {
      child.send(question);
      return answer();
    },
  };
}

/** The same for a server, whose greeting is its port. */
export async function forkServer(defer: Defer, file: string, args: string[] = []) {
  const { greeting, ask } = forkProgram(defer, file, args);
  return { port: await greeting, ask };
}

/** Of a file named relative to this folder. */
export function pathTo(file: string): string {
  return fileURLToPath(new URL(file, import.meta.url));
}
