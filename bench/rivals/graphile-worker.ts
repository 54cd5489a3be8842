// A webhook sender on graphile-worker: a job for each delivery, with the API and the worker in one process.
import { Logger, makeWorkerUtils, run } from "graphile-worker";
import { concurrency, serve, type Webhook } from "../front.ts";
import { ATTEMPTS, deliver } from "./deliver.ts";

/** With a local queue a job holds no connection, so this can be well above the pool's size. */
const CONCURRENCY = concurrency(100);
/** Concurrent commits share a flush, so publishing gets a wide pool of its own. */
const PUBLISHING_CONNECTIONS = 32;

const connectionString = process.env.RELAY_DATABASE_URL;
// The default logger prints a line for every job.
const logger = new Logger(() => (level, message) => {
  if (level === "error") console.error(message);
});

await run({
  connectionString,
  logger,
  noHandleSignals: true,
  taskList: { deliver: (payload) => deliver(payload as Webhook) },
  preset: {
    worker: {
      concurrentJobs: CONCURRENCY,
      // Jobs are fetched, completed and failed in batches, with no wait for a batch to fill.
      localQueue: { size: Math.max(500, CONCURRENCY + 1) },
      completeJobBatchDelay: 0,
      failJobBatchDelay: 0,
    },
  },
});
const utils = await makeWorkerUtils({ connectionString, logger, maxPoolSize: PUBLISHING_CONNECTIONS });

await serve(CONCURRENCY, (jobs) =>
  utils.addJobs(
    jobs.map(({ key, webhook }) => ({
      identifier: "deliver",
      payload: webhook,
      jobKey: key,
      maxAttempts: ATTEMPTS,
    })),
  ),
);
