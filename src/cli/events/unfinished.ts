// A run gives its events idempotency keys of its own, so that it never swallows a later run's. To finish a
// run that failed halfway, the next must use the same keys. So a run writes them to a file before it sends
// anything, and deletes the file when it has finished.

import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { DAY } from "../../rules/duration.ts";
import { contentOf, type Outgoing } from "./input.ts";

/** By then Relay has forgotten the keys too, unless it keeps events for longer than it does by default. */
const KEPT_MS = 30 * DAY;

export interface Run {
  /** How to finish it with nothing sent twice. */
  advice: string;
  end(isFinished: boolean): void;
}

/** An event by its content and by how many identical ones came before it, which survives edits to other lines. */
type Identity = string;

/** Gives a key to each event that has none. With a `name` the keys follow from that, and no file is needed. */
export function startRun(all: Outgoing[], name: string | undefined): Run {
  const keyless = all.filter(({ event }) => !event.idempotency_key);
  const again = "Run the same command again once this is fixed";
  if (name !== undefined || keyless.length === 0) {
    setKeys(keyless, keysOf(keyless, name ?? ""));
    return { advice: `${again}: none is sent twice.`, end() {} };
  }

  const run = randomUUID();
  const identities = keysOf(keyless, "");
  const ownKeys = keysOf(keyless, run);
  const keys = new Map(identities.map((identity, index) => [identity, ownKeys[index] ?? ""]));
  try {
    const { file, isResumed } = record(run, keys);
    setKeys(keyless, [...keys.values()]);
    const elsewhere = isResumed ? "" : ` On another machine, add --run ${run}.`;
    return {
      advice: `${again}: none is sent twice.${elsewhere}`,
      end: (isFinished) => (isFinished ? fs.rmSync(file) : fs.renameSync(file, file.replace(/\.\d+$/, ""))),
    };
  } catch (error) {
    // A container's file system is often read-only, and that is no reason not to send.
    if (!(error as NodeJS.ErrnoException).syscall) throw error;
    setKeys(keyless, [...keys.values()]);
    return { advice: `${again}, with --run ${run} so that none is sent twice.`, end() {} };
  }
}

function keysOf(events: Outgoing[], run: string): string[] {
  const occurrences = new Map<string, number>();
  return events.map((outgoing) => {
    const hash = createHash("sha256")
      .update(`${run}\0${contentOf(outgoing)}`)
      .digest("base64url");
    const occurrence = (occurrences.get(hash) ?? 0) + 1;
    occurrences.set(hash, occurrence);
    return `cli:${hash}:${occurrence}`;
  });
}

function setKeys(events: Outgoing[], keys: string[]): void {
  for (const [index, { event }] of events.entries()) event.idempotency_key = keys[index];
}

/** Takes over the keys that unfinished runs gave to the same events, and writes this run's file. */
function record(run: string, keys: Map<Identity, string>): { file: string; isResumed: boolean } {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  const folder = join(XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), ".local", "state"), "relay", "send");
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });

  const remainders = new Map<string, Entry[]>();
  const untaken = new Set(keys.keys());
  for (const file of unfinishedIn(folder)) {
    const entries = read(file);
    const remainder = entries.filter(
      ([identity, key]) => !(untaken.delete(identity) && keys.set(identity, key)),
    );
    if (remainder.length < entries.length) remainders.set(file, remainder);
  }

  // While it runs, its file's name ends in its process id.
  const file = join(folder, `${run}.${process.pid}`);
  write(file, [...keys]);
  for (const [earlier, remainder] of remainders) write(earlier, remainder);
  return { file, isResumed: remainders.size > 0 };
}

function unfinishedIn(folder: string): string[] {
  return fs.readdirSync(folder).flatMap((name) => {
    const file = join(folder, name);
    const changedAt = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - changedAt < KEPT_MS) return isRunning(Number(name.split(".")[1])) ? [] : [file];
    fs.rmSync(file, { force: true });
    return [];
  });
}

/** In a container, a run that was killed may have had this very process's id. */
function isRunning(pid: number): boolean {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}

type Entry = [identity: Identity, key: string];

function read(file: string): Entry[] {
  const lines = fs.readFileSync(file, "utf8").matchAll(/(\S+) (\S+)\n/g);
  return Array.from(lines, ([, identity = "", key = ""]) => [identity, key]);
}

function write(file: string, entries: Entry[]): void {
  if (entries.length === 0) fs.rmSync(file, { force: true });
  else
    fs.writeFileSync(file, entries.map((entry) => `${entry.join(" ")}\n`).join(""), {
      mode: 0o600,
      flush: true,
    });
}
