import { expect } from "vitest";
import { SECOND } from "../../src/rules/duration.ts";
import type { Environment } from "../../src/settings/settings.ts";
import { ACCOUNT, type Endpoint, type Page } from "../support/api.ts";
import { type Step, startReceiver } from "../support/receiver.ts";
import { type Database, startRelay, type TestRelay } from "../support/relay.ts";
import { type Mail, type MailServer, startMailServer } from "../support/smtp.ts";
import { waitFor } from "../support/wait.ts";

type Fields = Record<string, unknown>;

/** Whom the `standard` profile mails in the account that `setUp` makes, sorted. */
export const RECIPIENTS = ["admin@acme.test", "ops@acme.test", "owner@acme.test"];

const PATH_AND_QUERY = "/hidden-path?token=hidden-query";

/** A Relay with a mail server, and an account with a member named after each role. */
export async function setUp(database: Database, env: Environment = {}) {
  const smtp = await startMailServer();
  const relay = await startRelay({ database, env: { ...smtp.env, ...env } });
  await putAccount(relay, { notify_emails: ["ops@acme.test"] });
  for (const role of ["owner", "admin", "member"])
    await putMember(relay, role, { role, email: `${role}@acme.test` });
  return { relay, smtp };
}

export async function putAccount(relay: TestRelay, body: Fields): Promise<void> {
  expect((await relay.request("PUT", `/admin/v1/accounts/${ACCOUNT}`, { body })).status).toBe(200);
}

export async function putMember(
  relay: TestRelay,
  id: string,
  body: Fields,
  account = ACCOUNT,
): Promise<void> {
  const answer = await relay.request("PUT", `/admin/v1/accounts/${account}/members/${id}`, { body });
  expect(answer.status).toBe(200);
}

export type Key = { id: string; secret: string };

export async function createKey(relay: TestRelay): Promise<Key> {
  const body = { member: "member", scopes: ["webhooks:write", "*:read"] };
  const answer = await relay.request<Key>("POST", "/public/v1/api_keys", { account: ACCOUNT, body });
  expect(answer.status).toBe(201);
  return answer.body;
}

/** An endpoint whose URL has a path and a query. `key` subscribes it; by default the operator does. */
export async function subscribe(relay: TestRelay, script: Step[], key?: Key, fields: Fields = {}) {
  const receiver = await startReceiver(...script);
  const answer = await relay.request<Endpoint>("POST", "/public/v1/webhook_endpoints", {
    key: key?.secret,
    account: ACCOUNT,
    body: { url: receiver.url + PATH_AND_QUERY, event_types: ["*"], ...fields },
  });
  expect(answer.status).toBe(201);
  return { receiver, endpoint: answer.body };
}

/** Waits while the clock runs, as background duties need it to. */
export function whileTimePasses<T>(relay: TestRelay, what: string, look: () => T | Promise<T>) {
  return waitFor(what, () => {
    relay.clock.advance(SECOND / 5);
    return look();
  });
}

export function tableEmpties(relay: TestRelay, table: "mail" | "outbox") {
  return whileTimePasses(relay, `the ${table} to empty`, async () => {
    return (await relay.query(`select id from ${table}`)).length === 0;
  });
}

/** Waits until no mail is queued, and takes what has arrived since the last call, by recipient. */
export async function newMail(relay: TestRelay, smtp: MailServer): Promise<Mail[]> {
  await tableEmpties(relay, "mail");
  return smtp.mails.splice(0).sort((a, b) => a.to.localeCompare(b.to));
}

export const recipientsOf = (mails: Mail[]) => mails.map((mail) => mail.to);

/** Each recipient has one mail, which says these things as text and as HTML and gives nothing away. */
export function expectNotice(mails: Mail[], endpoint: Endpoint, phrases: string[], to = RECIPIENTS): void {
  expect(recipientsOf(mails)).toEqual(to);
  for (const mail of mails) {
    expect(mail.subject).toContain("127.0.0.1");
    for (const phrase of ["127.0.0.1", endpoint.id, "What to do", ...phrases]) {
      expect(mail.text).toContain(phrase);
      expect(mail.html).toContain(phrase);
    }
    expect(JSON.stringify(mail)).not.toMatch(/hidden-|whsec_|rly_/);
    expect(JSON.stringify(mail)).not.toContain(endpoint.secret.slice("whsec_".length));
  }
}

/** The types of the events in `_relay` so far, sorted. */
export async function operatorEventTypes(relay: TestRelay): Promise<string[]> {
  await tableEmpties(relay, "outbox");
  const events = await relay.request<Page<{ type: string }>>("GET", "/public/v1/events", {
    account: "_relay",
  });
  return events.body.data.map((event) => event.type).sort();
}

/** An ISO time as a mail writes it. */
export const dateOf = (time: unknown) => `${String(time).slice(0, 10)} ${String(time).slice(11, 16)} UTC`;
