// Each run has a name, from which its events' idempotency keys follow. A new name keeps it from swallowing a
// later run's events, and the same name finishes one that failed halfway. So a run leaves a record under its
// name before it sends anything, and deletes that when it has finished.

import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { DAY } from "../../rules/duration.ts";
import { contentOf, type Outgoing } from "./input.ts";

/** By then Relay has forgotten the keys too, unless it keeps events for longer than it does by default. */
const KEPT_MS = 30 * DAY;

export interface Run {
  /** How to finish it with nothing sent twice. */
  advice: string;
  end(isFinished: boolean): void;
}

/** What a run was given, as hashes. */
interface Input {
  /** Of the file's path. Empty for standard input. */
  source: string;
  events: string[];
}

const AGAIN = "Run the same command again once this is fixed";

/** Gives a key to each event that has none. A run that the user has named needs no record. */
export function startRun(all: Outgoing[], path: string | undefined, chosenName: string | undefined): Run {
  const keyless = all.filter(({ event }) => !event.idempotency_key);
  if (chosenName !== undefined || keyless.length === 0) {
    setKeys(keyless, chosenName ?? "");
    return { advice: `${AGAIN}: none is sent twice.`, end() {} };
  }

  const input = { source: path === undefined ? "" : hashOf(path), events: keysOf(all, "") };
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  const folder = join(XDG_STATE_HOME || LOCALAPPDATA || join(homedir(), ".local", "state"), "relay", "send");
  const earlier = unfinishedIn(folder).find((file) => continues(input, read(file)));
  const [name = ""] = earlier ? basename(earlier).split(".") : [randomUUID()];
  setKeys(keyless, name);

  // While it runs, its record's name ends in its process id.
  const record = join(folder, `${name}.${process.pid}`);
  try {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (earlier) fs.renameSync(earlier, record);
    fs.writeFileSync(record, [input.source, ...input.events].join("\n"), { mode: 0o600, flush: true });
  } catch {
    // A container's file system is often read-only, and that is no reason not to send.
    return { advice: `${AGAIN}, with --run ${name} so that none is sent twice.`, end() {} };
  }
  return {
    advice: `${AGAIN}: none is sent twice. On another machine, add --run ${name}.`,
    end: (isFinished) => (isFinished ? fs.rmSync(record) : fs.renameSync(record, join(folder, name))),
  };
}

/** Whether this is the earlier input again, perhaps mended, and not another that has an event in common with it. */
function continues(input: Input, earlier: Input): boolean {
  const known = new Set(earlier.events);
  const shared = input.events.filter((event) => known.has(event)).length;
  const isSameFile = input.source !== "" && input.source === earlier.source && shared > 0;
  const isMended = input.events[0] === earlier.events[0] && shared < input.events.length;
  return isSameFile || isMended || shared > earlier.events.length / 2;
}

/** By each event's content and by how many identical ones came before it, so a key survives edits to other lines. */
function keysOf(events: Outgoing[], run: string): string[] {
  const occurrences = new Map<string, number>();
  return events.map((outgoing) => {
    const hash = hashOf(`${run}\0${contentOf(outgoing)}`);
    const occurrence = (occurrences.get(hash) ?? 0) + 1;
    occurrences.set(hash, occurrence);
    return `cli:${hash}:${occurrence}`;
  });
}

function setKeys(events: Outgoing[], run: string): void {
  const keys = keysOf(events, run);
  for (const [index, { event }] of events.entries()) event.idempotency_key = keys[index];
}

function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("base64url");
}

/** The records of runs that have stopped. It deletes those that are too old. */
function unfinishedIn(folder: string): string[] {
  return (fs.existsSync(folder) ? fs.readdirSync(folder) : []).flatMap((name) => {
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

function read(file: string): Input {
  const [source = "", ...events] = fs.readFileSync(file, "utf8").split("\n");
  return { source, events };
}
