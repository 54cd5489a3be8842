import type { Profile } from "./profiles.ts";

/** What an endpoint signs with, and what lets its requests in at the receiver. It is stored only in encrypted form. */
export interface Credentials {
  secret: string;
  /** Earlier secrets that still sign, newest first. */
  retiring: Retiring[];
  headers?: Record<string, string>;
  auth?: Auth;
  tls?: Tls;
}

export const AUTH_TYPES = ["basic", "oauth2"] as const;

export type Auth = { type: "basic"; username: string; password: string } | OAuthClient;

export interface OAuthClient {
  type: "oauth2";
  token_url: string;
  client_id: string;
  client_secret: string;
  scope?: string;
  audience?: string;
}

/** In PEM. */
export interface Pems {
  ca?: string;
  cert?: string;
  key?: string;
}

export interface Tls extends Pems {
  /** Made at each save. A connection serves only requests with the same one. */
  id: string;
}

export function sizeOfTls({ ca = "", cert = "", key = "" }: Pems): number {
  return ca.length + cert.length + key.length;
}

/** What an endpoint shows of its `tls`. */
export interface Certificates {
  ca: Certificate[];
  cert: Certificate | null;
}

export interface Certificate {
  subject: string;
  /** An ISO time. */
  expires_at: string;
}

interface Retiring {
  secret: string;
  until: number;
  /** The rotation promised that it signs instead of the new secret, and not beside it. */
  alone?: true;
}

/** How many signatures a request can carry. */
export type Room = "one" | "several";

export function roomIn(format: Profile["format"]): Room {
  return typeof format === "string" ? "several" : "one";
}

/** Each adds a signature to every request, and receivers limit the size of headers. */
const MOST_RETIRING = 5;

/**
 * No earlier secret outlives the new overlap, so a rotation with none ends them all. With room for one
 * signature, the secret that signs now goes on alone: it is the only one that the receiver surely has.
 */
export function rotate(
  current: Credentials,
  secret: string,
  overlapMs: number,
  now: number,
  room: Room = "several",
): Credentials {
  const end = now + overlapMs;
  const earlier: Retiring[] =
    room === "one"
      ? [{ secret: (standIn(current, now) ?? current).secret, until: end, alone: true }]
      : [{ secret: current.secret, until: end }, ...current.retiring.map(({ alone: _, ...old }) => old)];
  const retiring = earlier
    .map((old) => ({ ...old, until: Math.min(old.until, end) }))
    .filter((old) => old.until > now && old.secret !== secret)
    .slice(0, MOST_RETIRING);
  return { ...current, secret, retiring };
}

export function signingSecrets(credentials: Credentials, now: number, room: Room = "several"): string[] {
  const { secret, retiring } = credentials;
  if (room === "one") return [standIn(credentials, now)?.secret ?? secret];
  return [secret, ...retiring.filter((old) => old.until > now).map((old) => old.secret)];
}

/** The earlier secret that still signs instead of the newest, where there is room for one signature. */
export function standIn({ retiring }: Credentials, now: number): Retiring | undefined {
  return retiring.find((old) => old.alone && old.until > now);
}
