import { describe, expect, test } from "vitest";
import { DAY, MINUTE } from "../../src/rules/duration.ts";
import { edit, firstAttempt, iso, pendingFallsTo, publishMany, putProfile } from "../delivery/harness.ts";
import { databases, startRelay, type TestRelay } from "../support/relay.ts";
import { SMTP_PASSWORD } from "../support/smtp.ts";
import {
  createKey,
  dateOf,
  expectNotice,
  newMail,
  operatorEventTypes,
  putAccount,
  putMember,
  RECIPIENTS,
  recipientsOf,
  setUp,
  subscribe,
  tableEmpties,
  whileTimePasses,
} from "./harness.ts";

const mailLog = (relay: TestRelay) => relay.logs.filter((line) => line.msg.startsWith("Mail not sent"));

describe.each(databases)("on %s", (database) => {
  test("200 concurrent 410s send each recipient one mail", async () => {
    const { relay, smtp } = await setUp(database);
    const { receiver, endpoint } = await subscribe(relay, ["hang"], undefined, { max_concurrency: 200 });
    await publishMany(relay, 200);
    await receiver.received(200);
    receiver.release(410);
    await pendingFallsTo(relay, 0);

    const mails = await newMail(relay, smtp);
    const { disabled_at } = await relay.endpoint(endpoint.id);
    expectNotice(mails, endpoint, [`disabled on ${dateOf(disabled_at)}`, "410 Gone", "Re-enable"]);
    expect(mails.map(({ headers }) => [headers.from, headers.to])).toEqual(
      RECIPIENTS.map((to) => ['"Acme (EU): Webhooks" <webhooks@acme.test>', to]),
    );
    expect(await operatorEventTypes(relay)).toEqual(["endpoint.disabled"]);
  });

  test("the profile's roles and notify_emails are mailed, nobody twice, and never for a manual disabling", async () => {
    const { relay, smtp } = await setUp(database);
    await putMember(relay, "owner", { role: "owner", email: "owner@other.test" }, "other");
    await putAccount(relay, { notify_emails: ["ops@acme.test", "ops@acme.test", "Member@Acme.test"] });
    await putProfile(relay, "members", { notify: ["member"] });
    const { endpoint } = await subscribe(relay, [410], undefined, { profile: "members" });

    await edit(relay, endpoint, { status: "disabled" });
    expect(await newMail(relay, smtp)).toEqual([]);
    expect(await operatorEventTypes(relay)).toEqual([]);

    await edit(relay, endpoint, { status: "enabled" });
    await firstAttempt(relay);
    const recipients = recipientsOf(await newMail(relay, smtp));
    expect(recipients.map((to) => to.toLowerCase())).toEqual(["member@acme.test", "ops@acme.test"]);
  });

  test("a day of failure warns once, a success ends the spell, and three days disable", async () => {
    const { relay, smtp } = await setUp(database);
    await putProfile(relay, "once", { schedule: [] });
    const { receiver, endpoint } = await subscribe(relay, [500], undefined, { profile: "once" });
    const attemptAt = async (time: number) => {
      relay.clock.advanceTo(time);
      await firstAttempt(relay);
      return newMail(relay, smtp);
    };
    const warning = (since: number) => [
      `since ${dateOf(iso(since))}`,
      `still failing on ${dateOf(iso(since + 3 * DAY))}`,
    ];

    const first = relay.clock.now();
    expect(await attemptAt(first)).toEqual([]);
    expect(await attemptAt(first + DAY - MINUTE)).toEqual([]);
    expectNotice(await attemptAt(first + DAY), endpoint, warning(first));
    expect(await attemptAt(first + 2 * DAY)).toEqual([]);
    receiver.answer(200, 500);
    expect(await attemptAt(first + 3 * DAY)).toEqual([]);

    const second = first + 4 * DAY;
    expect(await attemptAt(second)).toEqual([]);
    expectNotice(await attemptAt(second + DAY), endpoint, warning(second));
    expectNotice(await attemptAt(second + 3 * DAY), endpoint, [
      `disabled on ${dateOf(iso(second + 3 * DAY))}`,
      `failing since ${dateOf(iso(second))}`,
    ]);
  });

  test("Stop now mails about the key's endpoints, a disabled one too, and grace mails nobody", async () => {
    const { relay, smtp } = await setUp(database);
    const key = await createKey(relay);
    const { endpoint: live } = await subscribe(relay, [], key);
    const { endpoint: paused } = await subscribe(relay, [], key, { status: "disabled" });
    const { endpoint: unrelated } = await subscribe(relay, []);
    const rotate = (mode: string) =>
      relay.request("POST", `/public/v1/api_keys/${key.id}/rotate`, { body: { mode } });

    expect((await rotate("grace")).status).toBe(200);
    expect(await newMail(relay, smtp)).toEqual([]);

    const date = dateOf(iso(relay.clock.now()));
    await rotate("stop_now");
    const mails = await newMail(relay, smtp);
    expect(mails).toHaveLength(2 * RECIPIENTS.length);
    for (const endpoint of [live, paused]) {
      const own = mails.filter((mail) => mail.text.includes(endpoint.id));
      expectNotice(own, endpoint, [date, "Check the endpoint", "Rotate the signing secrets"]);
      expect((await relay.endpoint(endpoint.id)).disabled_reason).toBe("emergency_key_rotation");
    }
    expect((await relay.endpoint(unrelated.id)).status).toBe("enabled");
  });

  test("mail outlasts a mail server that is down, and a restart", async () => {
    const { relay, smtp } = await setUp(database);
    const { endpoint } = await subscribe(relay, [410]);
    await smtp.close();
    await firstAttempt(relay);
    await whileTimePasses(relay, "failed tries", () => mailLog(relay).length > RECIPIENTS.length);
    const { disabled_at } = await relay.endpoint(endpoint.id);
    await relay.stop();
    expect(JSON.stringify(relay.logs)).not.toContain(SMTP_PASSWORD.slice(-20));

    await smtp.listen();
    relay.clock.advance(3 * DAY);
    const restarted = await startRelay({ storage: relay.storage, clock: relay.clock, env: smtp.env });
    expectNotice(await newMail(restarted, smtp), endpoint, [dateOf(disabled_at)]);
  });

  test("a bad address is dropped, a refusal to relay is tried again, and neither holds up a third", async () => {
    const { relay, smtp } = await setUp(database);
    smtp.refusals
      .set("admin@acme.test", "550 5.1.1 User unknown")
      .set("ops@acme.test", "554 5.7.1 Relay access denied");
    await subscribe(relay, [410]);
    await firstAttempt(relay);
    const logged = (recipient: string) => mailLog(relay).filter((line) => line.recipient === recipient);
    await whileTimePasses(relay, "each first try", () => {
      return smtp.mails.length > 0 && [...smtp.refusals.keys()].every((to) => logged(to).length > 0);
    });

    smtp.refusals.clear();
    expect(recipientsOf(await newMail(relay, smtp))).toEqual(["ops@acme.test", "owner@acme.test"]);
    expect(logged("admin@acme.test")).toMatchObject([{ msg: "Mail not sent, and given up" }]);
  });

  test("with no recipient or no mail server, the log says which mail was not sent", async () => {
    const relay = await startRelay({ database });
    const { endpoint } = await subscribe(relay, [410]);
    await firstAttempt(relay);
    await putAccount(relay, { notify_emails: ["ops@acme.test"] });
    await tableEmpties(relay, "mail");
    await edit(relay, endpoint, { status: "enabled" });
    await firstAttempt(relay);
    await tableEmpties(relay, "mail");

    const about = { endpoint_id: endpoint.id, subject: "Your webhook endpoint at 127.0.0.1 was disabled" };
    expect(mailLog(relay)).toMatchObject([
      { ...about, msg: "Mail not sent: the account has no recipient" },
      { ...about, msg: "Mail not sent: RELAY_SMTP_URL is not set", recipient: "ops@acme.test" },
    ]);
  });
});

test.runIf(databases.includes("postgres"))("two nodes share the mail, and send each once", async () => {
  const { relay, smtp } = await setUp("postgres");
  const other = await startRelay({ storage: relay.storage, clock: relay.clock, env: smtp.env });
  const extra = Array.from({ length: 10 }, (_, index) => `team${index}@acme.test`);
  await putAccount(relay, { notify_emails: ["ops@acme.test", ...extra] });
  await subscribe(relay, [410]);
  await firstAttempt(relay);

  // The clock runs no further than the nodes' first look, so that no mail's hold runs out.
  relay.clock.advance(MINUTE);
  await expect.poll(() => relay.query("select id from mail"), { timeout: 30_000 }).toEqual([]);
  expect(recipientsOf(await newMail(relay, smtp))).toEqual([...RECIPIENTS, ...extra]);
  for (const node of [relay, other]) expect(node.logs.map((line) => line.msg)).toContain("Mail sent");
  expect(await operatorEventTypes(relay)).toEqual(["endpoint.disabled"]);
});
