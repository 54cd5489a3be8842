import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export interface Child {
  process: ChildProcess;
  /** The first line of its output that matches. Rejects if it exits before printing one. */
  says(pattern: RegExp): Promise<string>;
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
    async stop(signal) {
      child.kill(signal);
      await exited;
      process.off("exit", abandon);
    },
  };
}

/** Of a file named relative to this folder. */
export function pathTo(file: string): string {
  return fileURLToPath(new URL(file, import.meta.url));
}
