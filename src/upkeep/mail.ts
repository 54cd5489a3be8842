import type { Logger } from "pino";
import type { Engine } from "../engine/engine.ts";
import { isBadAddress, type Mailer } from "../mail/mailer.ts";
import { messageOf } from "../mail/message.ts";
import { DAY, MINUTE, SECOND } from "../rules/duration.ts";
import type { Clock } from "../runtime/clock.ts";
import type { DutyWork } from "../runtime/duty.ts";
import type { Mail } from "../store/queue/mail.ts";

/** Longer than a conversation with the mail server can take, so that no second node sends the same mail. */
const HOLD_MS = 5 * MINUTE;
const LONGEST_WAIT_MS = 15 * MINUTE;

/** A mail server that is down over a long weekend loses nothing. */
const GIVE_UP_AFTER_MS = 7 * DAY;

type MailEngine = Pick<Engine, "takeMail" | "postponeMail" | "deleteMail">;

/** Sends queued mail. `mailer` is undefined when there are no SMTP settings. */
export function mail(
  { engine, clock, log }: { engine: MailEngine; clock: Clock; log: Logger },
  mailer: Mailer | undefined,
  publicUrl?: string,
): DutyWork {
  /** True if the mail should be tried again. */
  async function send({ id, recipient, notice }: Mail): Promise<boolean> {
    const message = messageOf(notice, publicUrl);
    const about = {
      account: notice.account,
      ...("key_id" in notice ? { key_id: notice.key_id } : { endpoint_id: notice.endpoint_id }),
      recipient,
      subject: message.subject,
    };
    if (recipient === null || !mailer) {
      log.warn(
        about,
        `Mail not sent: ${recipient === null ? "the account has no recipient" : "RELAY_SMTP_URL is not set"}`,
      );
      return false;
    }
    try {
      await mailer(id, recipient, message);
      log.info(about, "Mail sent");
      return false;
    } catch (error) {
      const again = !isBadAddress(error) && clock.now() - notice.at < GIVE_UP_AFTER_MS;
      const outcome = again ? "Mail not sent yet; it will be tried again" : "Mail not sent, and given up";
      log.warn({ ...about, error: (error as Error).message }, outcome);
      return again;
    }
  }

  return {
    name: "mail",
    everyMs: SECOND,
    async step() {
      const next = await engine.takeMail(clock.now(), clock.now() + HOLD_MS);
      if (!next) return false;
      const retryAt = clock.now() + Math.min(2 ** next.tries * SECOND, LONGEST_WAIT_MS);
      await ((await send(next)) ? engine.postponeMail(next.id, retryAt) : engine.deleteMail(next.id));
      return true;
    },
  };
}
