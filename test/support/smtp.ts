import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";
import { listen } from "./ports.ts";

export interface Mail {
  to: string;
  /** Names in lower case. */
  headers: Record<string, string>;
  subject: string;
  text: string;
  html: string;
}

const MAIL_FROM = "Acme (EU): Webhooks <webhooks@acme.test>";
export const SMTP_PASSWORD = "p@ss/word-of-the-mail-server";

/** A mail server on loopback that wants a login, and has no TLS. */
export class MailServer {
  readonly mails: Mail[] = [];
  /** The reply with which each of these recipients is refused, such as `550 No such user`. */
  readonly refusals = new Map<string, string>();
  /** How often it has been sent a password. */
  logins = 0;
  #port = 0;
  #server: SMTPServer | undefined;

  /** The settings that send Relay's mail here. */
  get env() {
    const url = `smtp://relay:${encodeURIComponent(SMTP_PASSWORD)}@127.0.0.1:${this.#port}`;
    return { RELAY_SMTP_URL: `${url}?requireTLS=false`, RELAY_MAIL_FROM: MAIL_FROM };
  }

  /** After a `close`, listens on the same port again. */
  async listen(): Promise<void> {
    this.#server = new SMTPServer({
      disabledCommands: ["STARTTLS"],
      disableReverseLookup: true,
      onAuth: ({ username, password }, _session, done) => {
        this.logins++;
        if (password === SMTP_PASSWORD) done(null, { user: username });
        else done(new Error("Wrong password"));
      },
      onRcptTo: ({ address }, _session, done) => {
        const reply = this.refusals.get(address);
        done(
          reply
            ? Object.assign(new Error(reply.slice(4)), { responseCode: Number(reply.slice(0, 3)) })
            : null,
        );
      },
      onData: async (stream, { envelope }, done) => {
        const source = await text(stream);
        this.mails.push(...envelope.rcptTo.map(({ address }) => parseMail(address, source)));
        done();
      },
    });
    this.#port = await listen(this.#server.server, this.#port);
  }

  async close(): Promise<void> {
    const server = this.#server;
    this.#server = undefined;
    if (server) await new Promise<void>((resolve) => server.close(resolve));
  }
}

/** Starts a mail server until the test ends. */
export async function startMailServer(): Promise<MailServer> {
  const server = new MailServer();
  await server.listen();
  onTestFinished(() => server.close());
  return server;
}

function parseMail(to: string, source: string): Mail {
  const { headers, body } = parsePart(source);
  const boundary = /boundary="(.+)"/.exec(headers["content-type"] ?? "")?.[1];
  const parts = body.split(`--${boundary}`).map((part) => parsePart(part.trimStart()));
  const content = (type: string) =>
    decodeQuotedPrintable(parts.find((part) => part.headers["content-type"]?.startsWith(type))?.body ?? "");
  const subject = headers.subject ?? "";
  return { to, headers, subject, text: content("text/plain"), html: content("text/html") };
}

function parsePart(source: string): { headers: Record<string, string>; body: string } {
  const [head = "", ...rest] = source.replaceAll("\r\n", "\n").split("\n\n");
  const fields = [...head.replace(/\n\s+/g, " ").matchAll(/^([\w-]+): (.*)$/gm)];
  const headers = Object.fromEntries(fields.map(([, name = "", value = ""]) => [name.toLowerCase(), value]));
  return { headers, body: rest.join("\n\n") };
}

function decodeQuotedPrintable(body: string): string {
  const escaped = body.replaceAll("=\n", "").replaceAll("%", "%25");
  return decodeURIComponent(escaped.replace(/=([0-9A-F]{2})/g, "%$1"));
}
