import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Where the data lives. It is removed when the process ends. */
export interface Disk {
  folder: string;
  /** How it is made full, for the summary. */
  method: string;
  /** Makes writes fail. `writers` gives the processes that use the disk. Returns the undoing. */
  fill(writers: () => number[]): () => void;
}

/** A tmpfs of `bytes` where mounting is wanted and allowed, else a plain folder. */
export function createDisk(bytes: number, mount: boolean): Disk {
  const folder = fs.mkdtempSync(join(tmpdir(), "relay-faults-"));
  fs.chmodSync(folder, 0o755);
  const isMounted =
    mount && spawnSync("mount", ["-t", "tmpfs", "-o", `size=${bytes}`, "tmpfs", folder]).status === 0;
  process.once("exit", () => {
    if (isMounted) spawnSync("umount", ["--lazy", folder]);
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  return isMounted
    ? { folder, method: "a tmpfs with no space left", fill: () => fillTmpfs(folder, bytes) }
    : { folder, method: "a file-size limit of 0, set with prlimit", fill: limitFileSize };
}

/** It cannot shrink below what is in use, and that is growing. So it shrinks to a little more, and ballast takes the rest. */
function fillTmpfs(folder: string, bytes: number): () => void {
  const resize = (size: number) => execFileSync("mount", ["-o", `remount,size=${size}`, folder]);
  const ballast = join(folder, "ballast");
  const margin = 64 * 2 ** 20;
  const { blocks, bfree, bsize } = fs.statfsSync(folder);
  resize((blocks - bfree) * bsize + margin);
  try {
    for (const chunk = Buffer.alloc(2 ** 20); ; ) fs.appendFileSync(ballast, chunk);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
  }
  return () => {
    fs.rmSync(ballast);
    resize(bytes);
  };
}

function limitFileSize(writers: () => number[]): () => void {
  const limitTo = (size: string) => {
    for (const pid of writers().flatMap(withChildren)) {
      const owner = fs.statSync(`/proc/${pid}`, { throwIfNoEntry: false });
      if (!owner) continue;
      const { error, status, stderr } = spawnSync("prlimit", [`--pid=${pid}`, `--fsize=${size}:`], {
        uid: owner.uid,
        gid: owner.gid,
      });
      if (error) throw error;
      if (status !== 0 && isAlive(pid)) throw new Error(`${stderr}`);
    }
  };
  limitTo("0");
  return () => limitTo("unlimited");
}

function withChildren(pid: number): number[] {
  const { stdout, error } = spawnSync("pgrep", ["--parent", `${pid}`], { encoding: "utf8" });
  if (error) throw error;
  return [pid, ...(stdout.match(/\d+/g) ?? []).map(Number)];
}

/** An ended process keeps its number until its parent notices, but not its program. */
const isAlive = (pid: number) => fs.existsSync(`/proc/${pid}/exe`);
