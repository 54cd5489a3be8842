// OAuth's client credentials grant (RFC 6749, section 4.4). An endpoint has one token in each node, and one request
// for it at a time, for which all its attempts wait.

import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { OAuthClient, Tls } from "../rules/credentials.ts";
import { HOUR, SECOND } from "../rules/duration.ts";
import { MIB } from "../rules/limits.ts";
import { type Outcome, succeeded } from "../rules/outcome.ts";
import type { Clock } from "../runtime/clock.ts";
import { JsonScanner, UNLIMITED } from "../wire/json-scanner.ts";
import { ComingToken, type QueueListener } from "./coming-token.ts";
import { type Failure, WANTS_CERTIFICATE } from "./failures.ts";
import { basicAuthorization, type WebhookRequest } from "./request.ts";

/** Servers refuse a header of more than 8 or 16 KiB. */
const TOKEN = /^[!-~]{1,16384}$/;

/** With room for an ID token beside the one that is wanted. */
export const TOKEN_ANSWER_BYTES = 32 * 1024;

/** A request may wait for a connection after it has taken the token, and must still arrive with it in time. */
const MARGIN_MS = 30 * SECOND;

/** For a token whose server does not say. */
const DEFAULT_LIFE_MS = HOUR;

/** The codes of RFC 6749 and RFC 8707. Nothing else of an answer is shown, since it may quote the credentials. */
const ADVICE = new Map([
  ["invalid_client", "Check client_id and client_secret."],
  ["unauthorized_client", "Allow this client the client credentials grant."],
  ["unsupported_grant_type", "Allow this client the client credentials grant."],
  ["invalid_scope", "Check scope."],
  ["invalid_target", "Check audience."],
  ["invalid_grant", "Check client_id and client_secret."],
  ["invalid_request", "Check whether it needs a scope or an audience."],
  ["access_denied", "Check the client's credentials, and what it is allowed."],
]);

const CERTIFICATE_STAYS =
  "It asks for a client certificate, which Relay shows only at the origin of the endpoint's own URL.";

export interface TokenPost extends Pick<WebhookRequest, "url" | "account" | "tls" | "timeoutMs"> {
  headers: Record<string, string>;
  body: Buffer;
  onQueue: QueueListener;
}

/** A customer's token URL can answer with anything. So only these are read, and only if they are strings or numbers. */
const FIELDS = ["access_token", "token_type", "expires_in", "error"] as const;

type Fields = Partial<Record<(typeof FIELDS)[number], string | number>>;

export interface TokenAnswer {
  outcome: Outcome;
  fields: Fields;
}

interface Entry {
  /** A hash of the settings that it was got with, so that no client secret outlives its endpoint here. */
  settings: string;
  token: string | ComingToken;
  /** By the elapsed time. */
  expiresAt: number;
}

export class Tokens {
  readonly #post: (post: TokenPost) => Promise<TokenAnswer>;
  readonly #clock: Clock;
  /** By endpoint. A token that is pushed out is only asked for again. */
  readonly #entries = new LRUCache<string, Entry>({
    maxSize: 64 * MIB,
    sizeCalculation: ({ token }) => 500 + (typeof token === "string" ? token.length : 0),
  });

  constructor(post: (post: TokenPost) => Promise<TokenAnswer>, clock: Clock) {
    this.#post = post;
    this.#clock = clock;
  }

  /** The token, or the request for it that is under way. Undefined if one has to be asked for. */
  known(request: WebhookRequest, client: OAuthClient): string | ComingToken | undefined {
    const known = this.#entries.get(request.endpointId);
    const isGood = known?.settings === settingsOf(request, client) && this.#clock.elapsed() < known.expiresAt;
    return isGood ? known.token : undefined;
  }

  fetch(request: WebhookRequest, client: OAuthClient): ComingToken {
    const { endpointId } = request;
    const settings = settingsOf(request, client);
    const askedAt = this.#clock.elapsed();
    const coming = new ComingToken(async (onQueue) => {
      const result = tokenIn(await this.#ask(request, client, onQueue));
      const isCurrent = this.#entries.peek(endpointId)?.token === coming;
      if (isCurrent) this.#entries.delete(endpointId);
      if ("error" in result) return result;
      const expiresAt = askedAt + Math.max(result.lifeMs - MARGIN_MS, result.lifeMs / 2);
      if (isCurrent) this.#entries.set(endpointId, { settings, token: result.token, expiresAt });
      return result.token;
    });
    this.#entries.set(endpointId, { settings, token: coming, expiresAt: Infinity });
    return coming;
  }

  /** The receiver has refused it. A late refusal of an earlier token must not cost the present one. */
  drop(endpointId: string, token: string): void {
    if (this.#entries.peek(endpointId)?.token === token) this.#entries.delete(endpointId);
  }

  async #ask(
    { url, account, tls, timeoutMs }: WebhookRequest,
    client: OAuthClient,
    onQueue: QueueListener,
  ): Promise<TokenAnswer> {
    // The client certificate is for the endpoint's origin alone. Elsewhere a public authority is the likelier one.
    const isOwnOrigin = new URL(url).origin === new URL(client.token_url).origin;
    const ask = (secretIn: "header" | "body", tls: Tls | undefined) =>
      this.#post({ url: client.token_url, account, timeoutMs, tls, onQueue, ...formFor(client, secretIn) });

    let used = isOwnOrigin ? tls : undefined;
    let answer = await ask("header", used);
    if (answer.outcome.error === "tls_error" && !isOwnOrigin && tls?.ca) {
      used = { id: `${tls.id} authority`, ca: tls.ca };
      answer = await ask("header", used);
    }
    if (!isOwnOrigin && answer.outcome.error_detail === WANTS_CERTIFICATE)
      return { ...answer, outcome: { ...answer.outcome, error_detail: CERTIFICATE_STAYS } };
    // The RFC has every server take the header, but some are set up to take only the body.
    const status = answer.outcome.response_status_code;
    if (status !== 400 && status !== 401) return answer;
    const second = await ask("body", used);
    const saysLess = second.fields.error === "invalid_client" && answer.fields.error !== undefined;
    return saysLess ? answer : second;
  }
}

function settingsOf({ tls }: WebhookRequest, client: OAuthClient): string {
  return hash("sha256", JSON.stringify([client, tls?.id]));
}

function formFor({ client_id, client_secret, scope, audience }: OAuthClient, secretIn: "header" | "body") {
  const form = new URLSearchParams({
    grant_type: "client_credentials",
    ...(scope && { scope }),
    ...(audience && { audience }),
    ...(secretIn === "body" && { client_id, client_secret }),
  });
  const headers = {
    "Content-Type": "application/x-www-form-urlencoded",
    Accept: "application/json",
    ...(secretIn === "header" && {
      Authorization: basicAuthorization(encodeURIComponent(client_id), encodeURIComponent(client_secret)),
    }),
  };
  return { headers, body: Buffer.from(form.toString()) };
}

function tokenIn({ outcome, fields }: TokenAnswer): { token: string; lifeMs: number } | Failure {
  const { response_status_code: status, error, error_detail, proxy_fault } = outcome;
  const failure = (why: string): Failure => ({
    error: (status === null && error) || "token_refused",
    detail: `Relay could not get an OAuth token from the token URL. ${why}`,
    proxy_fault,
  });
  if (status === null) return failure(`${error_detail}`);

  const { access_token: token, token_type = "bearer", expires_in, error: code } = fields;
  const advice = ADVICE.get(`${code}`);
  if (advice) return failure(`It answered ${status} ${code}. ${advice}`);
  if (!succeeded(outcome)) return failure(`It answered ${status}.`);
  if (typeof token !== "string" || !TOKEN.test(token))
    return failure("Its answer is not JSON with an access_token that fits in a header.");
  if (!/^bearer/i.test(`${token_type}`)) return failure("It gave a token that is not a bearer token.");
  return { token, lifeMs: Number(expires_in) > 0 ? Number(expires_in) * SECOND : DEFAULT_LIFE_MS };
}

/** Picked out, since parsing an answer with thousands of keys takes milliseconds. */
export function fieldsIn(body: Buffer | undefined): Fields {
  try {
    const text = new TextDecoder().decode(body?.subarray(0, TOKEN_ANSWER_BYTES));
    const { within } = new JsonScanner(text, [], UNLIMITED).pick(
      new Map(FIELDS.map((name) => [name, new Map()])),
    );
    const plain = [...within].filter(([, value]) => /^["\d]/.test(value.text));
    return Object.fromEntries(plain.map(([name, value]) => [name, JSON.parse(value.text)]));
  } catch {
    return {};
  }
}
