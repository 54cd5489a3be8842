// A webhook sender on BullMQ: a job for each delivery, with the API and the worker in one process.
import { Queue, Worker } from "bullmq";
import { concurrency, serve, type Webhook } from "../front.ts";
import { ATTEMPTS, deliver } from "./deliver.ts";

/** Within the 100 to 300 that BullMQ advises for jobs that wait on the network. */
const CONCURRENCY = concurrency(200);

const connection = { host: "127.0.0.1", port: Number(process.env.REDIS_PORT) };
const queue = new Queue<Webhook>("webhooks", {
  connection,
  defaultJobOptions: {
    attempts: ATTEMPTS,
    backoff: { type: "exponential", delay: 5000 },
    removeOnComplete: true,
  },
});
const worker = new Worker<Webhook>("webhooks", (job) => deliver(job.data), {
  connection,
  concurrency: CONCURRENCY,
});
await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);

await serve(CONCURRENCY, (jobs) => {
  const [only] = jobs;
  if (only && jobs.length === 1) return queue.add("deliver", only.webhook, { jobId: only.key });
  return queue.addBulk(
    jobs.map(({ key, webhook }) => ({ name: "deliver", data: webhook, opts: { jobId: key } })),
  );
});
