// Saving `headers`, `auth` and `tls`. Their values go into the sealed credentials, and only a trace of each is kept in the clear.

import { randomUUID } from "node:crypto";
import type { Auth, Credentials, Pems } from "../rules/credentials.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Endpoint } from "../store/config/endpoints.ts";
import type { Context } from "./handler.ts";

/** Null removes one, and undefined leaves it. */
interface Given {
  headers?: Record<string, string> | null;
  auth?: Auth | null;
  tls?: Pems | null;
}

type Traces = Partial<Pick<Endpoint, "header_names" | "auth_type" | "certificates">>;

/** Gives the credentials as they will be at `url`, with the traces of what was given. */
export async function withGiven(
  context: Context,
  current: Credentials,
  { headers, auth, tls }: Given,
  { url, account }: Pick<Endpoint, "url" | "account">,
): Promise<{ credentials: Credentials; traces: Traces }> {
  const [credentials, traces]: [Credentials, Traces] = [{ ...current }, {}];
  if (headers !== undefined) {
    credentials.headers = headers ?? undefined;
    traces.header_names = Object.keys(headers ?? {});
  }
  if (auth !== undefined) {
    if (auth?.type === "oauth2") await checkDestination(context, auth.token_url, "auth.token_url");
    credentials.auth = auth ?? undefined;
    traces.auth_type = auth?.type ?? null;
  }
  if (tls !== undefined) {
    const { pacing, engine, now } = context;
    const checked = tls && (await pacing.checkTls(account, () => engine.checkTls(tls, now)));
    credentials.tls = checked ? { id: randomUUID(), ...checked.pems } : undefined;
    traces.certificates = checked?.certificates ?? null;
  }

  if (
    credentials.auth &&
    Object.keys(credentials.headers ?? {}).some((name) => /^authorization$/i.test(name))
  ) {
    const message = "auth sets the header Authorization, and so does headers. Keep only one of them.";
    throw new Refusal("invalid_request", message, auth ? "auth" : "headers");
  }
  if (credentials.tls && new URL(url).protocol !== "https:")
    throw new Refusal("invalid_request", "tls needs a URL that starts with https://.", "tls");
  return { credentials, traces };
}

/** Someone who cannot read these must not be able to send them elsewhere. */
export function checkCredentialsStay(endpoint: Endpoint, given: Given, url: string): void {
  if (new URL(url).origin === new URL(endpoint.url).origin) return;
  const stored = { headers: endpoint.header_names[0], auth: endpoint.auth_type, tls: endpoint.certificates };
  const left = (["headers", "auth", "tls"] as const).filter(
    (field) => stored[field] && given[field] === undefined,
  );
  if (left.length === 0) return;
  const message = `The URL moves to another origin, so send ${left.join(" and ")} again, or null to go without.`;
  throw new Refusal("invalid_request", message, left[0]);
}

const WHERE_CREDENTIALS_GO = {
  url: 'Give them in auth, with the type "basic".',
  "auth.token_url": "Give them as the client's id and secret.",
};

export async function checkDestination(
  { sender }: Context,
  url: string,
  param: keyof typeof WHERE_CREDENTIALS_GO = "url",
): Promise<void> {
  const refused = await sender.check(url);
  if (!refused) return;
  const advice = refused.error === "credentials_in_url" ? ` ${WHERE_CREDENTIALS_GO[param]}` : "";
  throw new Refusal(refused.error, `${param === "url" ? "" : `${param}: `}${refused.detail}${advice}`, param);
}
