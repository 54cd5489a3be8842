import { expect, test } from "vitest";
import { isBadAddress, smtpMailer } from "../../src/mail/mailer.ts";
import { startMailServer } from "../support/smtp.ts";

const TO = "ops@acme.test";

function send(url: string): Promise<void> {
  const mailer = smtpMailer(url, { name: "", address: "webhooks@acme.test" });
  return mailer("mail_1", TO, { subject: "Hello", text: "Hello", html: "Hello" });
}

test.each(["", "?requireTLS=true", "?opportunisticTLS=true", "?ignoreTLS=false", "?requireTLS=maybe"])(
  "a server with no STARTTLS gets no password from a URL that ends in %j",
  async (query) => {
    const smtp = await startMailServer();
    const error = await send(smtp.env.RELAY_SMTP_URL.replace(/\?.*/, query)).catch((thrown) => thrown);
    expect(error.message).toContain("add ?requireTLS=false to RELAY_SMTP_URL");
    expect([smtp.logins, isBadAddress(error)]).toEqual([0, false]);
  },
);

test.each(["?requireTLS=false", "?ignoreTLS=true"])("%s lets the password go in the clear", async (query) => {
  const smtp = await startMailServer();
  await send(smtp.env.RELAY_SMTP_URL.replace(/\?.*/, query));
  expect(smtp.mails).toHaveLength(1);
});

test.each([
  ["550 5.1.1 <ops@acme.test>: Recipient address rejected: User unknown in virtual mailbox table", true],
  ["553 5.1.3 Bad recipient address syntax", true],
  ["556 5.1.10 Recipient address has null MX", true],
  ["550 5.2.1 The account is disabled", true],
  ["550 No such user here", true],
  ["550 5.0.0 Unrouteable address", true],
  ["554 5.7.1 <ops@acme.test>: Relay access denied", false],
  ["550 5.7.1 Unable to relay for unknown user", false],
  ["550 relay not permitted", false],
  ["553 5.1.8 Domain of sender does not exist", false],
  ["550 5.1.0 <webhooks@acme.test>: Sender address rejected: User unknown", false],
  ["530 5.7.0 Authentication required", false],
  ["552 5.2.2 Mailbox full", false],
  ["450 4.1.1 User unknown", false],
])("%j to the recipient is a fault of the address: %s", async (reply, expected) => {
  const smtp = await startMailServer();
  smtp.refusals.set(TO, reply);
  const error = await send(smtp.env.RELAY_SMTP_URL).catch((thrown) => thrown);
  expect([error.response, isBadAddress(error)]).toEqual([reply, expected]);
});
