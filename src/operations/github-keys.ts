import { createPublicKey, type KeyObject, verify } from "node:crypto";
import type { Logger } from "pino";
import * as z from "zod";
import { HOUR, MINUTE, SECOND } from "../rules/duration.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Clock } from "../runtime/clock.ts";

const PublicKeys = z.object({
  public_keys: z.array(z.object({ key_identifier: z.string(), key: z.string() })),
});

/** So that a key that GitHub withdraws stops being trusted. */
const FRESH_MS = HOUR;

/** Anyone can name an unknown key, and GitHub allows 60 fetches an hour without a token. */
const BETWEEN_FETCHES_MS = 2 * MINUTE;

/** Checks that a leak report comes from GitHub. */
export class GithubKeys {
  readonly #url: string;
  readonly #services: { clock: Clock; log: Logger };
  #keys = new Map<string, KeyObject>();
  #fetchedAt = -Infinity;
  #askedAt = -Infinity;
  #fetching: Promise<boolean> | undefined;

  constructor(url: string, services: { clock: Clock; log: Logger }) {
    this.#url = url;
    this.#services = services;
  }

  /** Without the body, it checks only that the headers name one of GitHub's keys. */
  async verify(header: (name: string) => string | undefined, body: Buffer | undefined): Promise<void> {
    const [identifier, signature] = [
      header("Github-Public-Key-Identifier"),
      header("Github-Public-Key-Signature"),
    ];
    const key = identifier && signature ? await this.#key(identifier) : undefined;
    if (key && signature && (!body || verify("sha256", body, key, Buffer.from(signature, "base64")))) return;
    throw new Refusal("unauthorized", "The report must be signed by one of GitHub's secret-scanning keys.");
  }

  async #key(identifier: string): Promise<KeyObject | undefined> {
    const now = this.#services.clock.elapsed();
    if (this.#keys.has(identifier) && now - this.#fetchedAt < FRESH_MS) return this.#keys.get(identifier);
    if (now - this.#askedAt >= BETWEEN_FETCHES_MS) {
      this.#askedAt = now;
      this.#fetching = this.#fetch(now);
    }
    if ((await this.#fetching) || this.#keys.has(identifier)) return this.#keys.get(identifier);
    throw new Refusal(
      "unavailable",
      "GitHub's public keys could not be fetched. Send the report again later.",
    );
  }

  async #fetch(now: number): Promise<boolean> {
    try {
      const response = await fetch(this.#url, { signal: AbortSignal.timeout(10 * SECOND) });
      if (!response.ok) throw new Error(`The answer was ${response.status}`);
      const { public_keys } = PublicKeys.parse(await response.json());
      this.#keys = new Map(
        public_keys.map(({ key_identifier, key }) => [key_identifier, createPublicKey(key)]),
      );
      this.#fetchedAt = now;
      return true;
    } catch (err) {
      this.#services.log.error({ err }, "Could not fetch GitHub's public keys");
      return false;
    }
  }
}
