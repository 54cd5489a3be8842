import { createTransport } from "nodemailer";
import { SECOND } from "../rules/duration.ts";
import type { Message } from "./message.ts";

/** `id` is the same on every try, so that an inbox can drop a repeat. */
export type Mailer = (id: string, recipient: string, message: Message) => Promise<void>;

/** For each step of the conversation. Nodemailer's own are minutes long, and a stop would wait them out. */
const TIMEOUT_MS = 10 * SECOND;

export function smtpMailer(url: string, from: { name: string; address: string }): Mailer {
  const timeouts = {
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: 2 * TIMEOUT_MS,
  };
  const transport = createTransport({ url, ...timeouts });
  const domain = from.address.split("@")[1];
  return async (id, address, message) => {
    await transport.sendMail({
      ...message,
      from,
      to: { name: "", address },
      messageId: `<${id}@${domain}>`,
      headers: { "Auto-Submitted": "auto-generated" },
    });
  };
}

/** The server refused this recipient for good. A refused login or sender can be put right, and is tried again. */
export function isRefusedRecipient(error: unknown): boolean {
  const { command, responseCode = 0 } = error as { command?: string; responseCode?: number };
  return command === "RCPT TO" && responseCode >= 500 && responseCode !== 530;
}
