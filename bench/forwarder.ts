// The baseline: the same HTTP in and out as Relay, with nothing checked, signed, stored or retried.
import { concurrency, endpointOf, serve } from "./front.ts";

/** One for each publishing connection. Unbounded, a burst would spend its time opening them and flatter Relay. */
const SOCKETS = concurrency(64);

await serve(SOCKETS, (jobs) => {
  for (const { webhook } of jobs) {
    endpointOf(webhook)
      .request({ "content-type": "application/json", "content-length": Buffer.byteLength(webhook.body) })
      .on("response", (answer) => answer.resume())
      .end(webhook.body);
  }
});
