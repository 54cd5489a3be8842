import type { PolledEvent } from "../../client/index.ts";
import { newId } from "../../rules/ids.ts";
import { buildWebhook } from "../../wire/webhook.ts";
import type { Report } from "./report.ts";
import type { Signing } from "./signing.ts";
import { describeReply, isAccepted, type Reply, send } from "./target.ts";

export type Arrival = PolledEvent & { account: string };

export interface Forwarding {
  target: URL;
  signing: Signing;
  secret: string;
  report: Report;
  /** Between tries. */
  rest: () => Promise<void>;
}

/** Twice the standard profile's, for a development server that compiles on its first request. */
const TIMEOUT_MS = 30_000;
/** One dropped connection is a restart, and two may be. A third suggests that this event causes them. */
const SUSPICIOUS_DROPS = 3;

/** Sends one event, and waits for the local server for as long as it is down. */
export async function forward(
  event: Arrival,
  { target, signing, secret, report, rest }: Forwarding,
): Promise<void> {
  const { id, type, account } = event;
  const content = { id, type, created_at: Date.parse(event.timestamp), data: event.data.text };
  const webhook = { ...signing, secrets: [secret], event: content, deliveryId: newId("dlv", Date.now()) };
  report({ kind: "event", id, type, account });

  let drops = 0;
  const isFinal = async ({ kind }: Reply) =>
    kind === "dropped" ? ++drops >= SUSPICIOUS_DROPS && (await isUp(target)) : kind !== "unreachable";

  for (let isDown = false; ; isDown = true) {
    // Signed anew by this machine's clock, which is the one that the local server checks against.
    const reply = await send(target, buildWebhook({ ...webhook, now: Date.now() }), TIMEOUT_MS);
    const detail = describeReply(reply);
    if (await isFinal(reply)) {
      if (isDown) report({ kind: "target_back", url: target.href });
      const status = reply.kind === "answered" ? reply.status : null;
      return report({ kind: "reply", id, ok: isAccepted(reply), status, detail });
    }
    if (!isDown) report({ kind: "target_down", url: target.href, reason: detail });
    await rest();
  }
}

/** A container's published port accepts and drops connections while nothing runs behind it. */
async function isUp(target: URL): Promise<boolean> {
  const { kind } = await send(target, { headers: {}, body: Buffer.alloc(0) }, TIMEOUT_MS, "OPTIONS");
  return kind === "answered";
}
