import { SIGN } from "../../src/wire/signature.ts";
import { endpointOf, type Webhook } from "../front.ts";

/** Both as in Relay's standard profile. */
export const ATTEMPTS = 10;
const TIMEOUT_MS = 15_000;

/** One signed attempt. It rejects on anything but a 2xx, so that the queue retries it. */
export function deliver(webhook: Webhook): Promise<void> {
  const { id, body } = webhook;
  const endpoint = endpointOf(webhook);
  const timestamp = `${Math.floor(Date.now() / 1000)}`;
  const request = endpoint.request({
    "content-type": "application/json",
    "content-length": Buffer.byteLength(body),
    "webhook-id": id,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${SIGN.standard(endpoint.secret, { id, timestamp, body })}`,
  });
  return new Promise((resolve, reject) => {
    request
      .setTimeout(TIMEOUT_MS, () => request.destroy(new Error("The receiver timed out")))
      .on("error", reject)
      .on("response", (answer) => {
        const { statusCode = 0 } = answer.resume();
        if (statusCode >= 200 && statusCode < 300) resolve();
        else reject(new Error(`The receiver answered ${statusCode}`));
      })
      .end(body);
  });
}
