import { createTransport } from "nodemailer";
import { SECOND } from "../rules/duration.ts";
import type { Message } from "./message.ts";

/** `id` is the same on every try, so that an inbox can drop a repeat. */
export type Mailer = (id: string, recipient: string, message: Message) => Promise<void>;

/** For each step of the conversation. Nodemailer's own are minutes long, and a stop would wait them out. */
const TIMEOUT_MS = 10 * SECOND;

const NO_STARTTLS =
  "Relay sends a password only over TLS. Use smtps:// or a port with STARTTLS, or on a network that you trust, add ?requireTLS=false to RELAY_SMTP_URL";

type SmtpError = Error & { command?: string; responseCode?: number; response?: string };

export function smtpMailer(url: string, from: { name: string; address: string }): Mailer {
  const timeouts = {
    connectionTimeout: TIMEOUT_MS,
    greetingTimeout: TIMEOUT_MS,
    socketTimeout: 2 * TIMEOUT_MS,
  };
  const transport = createTransport({ url, requireTLS: needsTls(new URL(url)), ...timeouts });
  const domain = from.address.split("@")[1];
  return async (id, address, message) => {
    const mail = {
      ...message,
      from,
      to: { name: "", address },
      messageId: `<${id}@${domain}>`,
      headers: { "Auto-Submitted": "auto-generated" },
    };
    await transport.sendMail(mail).catch((error: SmtpError) => {
      if (error.command === "STARTTLS") error.message += `. ${NO_STARTTLS}`;
      throw error;
    });
  };
}

/** A login goes in the clear only if the URL says so. Anyone on the path can hide a server's offer of TLS. */
function needsTls({ username, password, searchParams }: URL): boolean {
  const isWaived = searchParams.get("requireTLS") === "false" || searchParams.get("ignoreTLS") === "true";
  return (username !== "" || password !== "") && !isWaived;
}

/** RFC 3463's and RFC 7505's codes for a mailbox or domain that does not exist, is malformed, has moved or is closed. */
const BAD_ADDRESS_CODE = /^5\.(1\.(1|2|3|6|10)|2\.1)$/;

/** How servers that give no such code say the same. A bare 550 also stands for "relaying denied". */
const BAD_ADDRESS_WORDS =
  /(no such|unknown|invalid) (user|mailbox|recipient)|(user|mailbox|recipient) (unknown|not found|does not exist)|unrouteable address/i;

/** The recipient's address is at fault for good. The operator can put any other refusal right. */
export function isBadAddress(error: unknown): boolean {
  const { command, responseCode = 0, response = "" } = error as SmtpError;
  // Servers commonly wait for the recipient before they refuse a sender.
  if (command !== "RCPT TO" || responseCode < 500 || /sender (address|verif)/i.test(response)) return false;
  const [, code] = /^\d{3}[ -]#?(5\.\d+\.\d+)/.exec(response) ?? [];
  return code === undefined || code.endsWith(".0")
    ? BAD_ADDRESS_WORDS.test(response)
    : BAD_ADDRESS_CODE.test(code);
}
