import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createStorage } from "../support/storage.ts";

const mountArguments = (folder: string, mib: number) => [
  "-t",
  "tmpfs",
  "-o",
  `size=${mib}m`,
  "tmpfs",
  folder,
];

/** It takes Linux, and the right to mount. */
export function canMount(): boolean {
  const folder = fs.mkdtempSync(join(tmpdir(), "relay-test-"));
  const isMounted = spawnSync("mount", mountArguments(folder, 1)).status === 0;
  if (isMounted) execFileSync("umount", [folder]);
  fs.rmdirSync(folder);
  return isMounted;
}

/** SQLite storage on a file system of its own, which lasts until the test ends. */
export async function smallDisk(mib: number) {
  const storage = await createStorage("sqlite");
  const { RELAY_DATA_DIR: folder } = storage.env as { RELAY_DATA_DIR: string };
  execFileSync("mount", mountArguments(folder, mib));
  onTestFinished(() => void execFileSync("umount", ["--lazy", folder]));
  const ballast = join(folder, "ballast");
  return {
    storage,
    path: (name: string) => join(folder, name),
    sizeOf: (name: string) => fs.statSync(join(folder, name)).size,
    /** Takes every free byte, as another program would. */
    fill(): void {
      try {
        fs.appendFileSync(ballast, Buffer.alloc(mib * 2 ** 20));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
      }
    },
    free: () => fs.rmSync(ballast),
  };
}
