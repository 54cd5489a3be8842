// The entry of every sending thread.

import { parentPort, workerData } from "node:worker_threads";
import { systemClock } from "../runtime/clock.ts";
import { DirectSender } from "./sender.ts";
import { FROZEN_AFTER } from "./stopwatch.ts";
import type { Job, Numbered, Report } from "./threads.ts";

const sender = new DirectSender(workerData, systemClock);
const unsent: Numbered<Report>[] = [];

function report(job: number, news: Report): void {
  if (unsent.push([job, news]) === 1) setImmediate(() => parentPort?.postMessage(unsent.splice(0)));
}

async function run(number: number, job: Job) {
  if ("mark" in job) return undefined;
  if ("withdraw" in job) return void sender.withdraw(job.withdraw);
  if ("check" in job) return sender.check(job.check);
  return sender.send(job.request, job.isWatched ? (isWaiting) => report(number, { isWaiting }) : undefined);
}

parentPort?.on("message", (jobs: Numbered<Job>[]) => {
  for (const [number, job] of jobs) void run(number, job).then((result) => report(number, { result }));
});

// After a freeze, another node may own the lanes. What was waiting must not go on leaving for seconds more.
let awakeAt = performance.now();
setInterval(() => {
  if (performance.now() - awakeAt > FROZEN_AFTER) sender.withdraw();
  awakeAt = performance.now();
}, FROZEN_AFTER / 4);
