import { SIGN } from "./signature.ts";

export const FORMATS = ["standard", "relay"] as const;
export type Format = (typeof FORMATS)[number];

export interface WebhookInput {
  format: Format;
  /** Newest first. Each adds a signature. */
  secrets: readonly string[];
  /** `created_at` is in Unix milliseconds. `data` is JSON text, and goes out untouched. */
  event: { id: string; type: string; created_at: number; data: string };
  deliveryId: string;
  /** When this attempt is made, in Unix milliseconds. */
  now: number;
}

export interface Webhook {
  headers: Record<string, string>;
  body: Buffer;
}

const BUILDERS: Record<Format, (input: WebhookInput) => Webhook> = {
  standard({ secrets, event, now }) {
    const body = envelope(event, `"timestamp":"${new Date(event.created_at).toISOString()}"`);
    const timestamp = String(unixSeconds(now));
    const signatures = secrets.map(
      (secret) => `v1,${SIGN.standard(secret, { id: event.id, timestamp, body })}`,
    );
    const headers = {
      "Content-Type": "application/json",
      "webhook-id": event.id,
      "webhook-timestamp": timestamp,
      "webhook-signature": signatures.join(" "),
    };
    return { headers, body };
  },

  relay({ secrets, event, deliveryId, now }) {
    const body = envelope(event, `"created":${unixSeconds(event.created_at)}`);
    const timestamp = String(unixSeconds(now));
    const signatures = secrets.map((secret) => `v1=${SIGN.relay(secret, { id: event.id, timestamp, body })}`);
    const headers = {
      "Content-Type": "application/json",
      "Relay-Event-Id": event.id,
      "Relay-Delivery-Id": deliveryId,
      "Relay-Signature": `t=${timestamp},${signatures.join(",")}`,
    };
    return { headers, body };
  },
};

/** The signed request for one attempt. */
export function buildWebhook(input: WebhookInput): Webhook {
  return BUILDERS[input.format](input);
}

function envelope({ id, type, data }: WebhookInput["event"], timeField: string): Buffer {
  return Buffer.from(
    `{"id":${JSON.stringify(id)},"type":${JSON.stringify(type)},${timeField},"data":${data}}`,
  );
}

function unixSeconds(ms: number): number {
  return Math.floor(ms / 1000);
}
