/** What an endpoint signs with, and its extra headers. It is stored only in encrypted form. */
export interface Credentials {
  secret: string;
  /** Earlier secrets that still sign beside it, newest first. */
  retiring: { secret: string; until: number }[];
  headers?: Record<string, string>;
}

/** Each adds a signature to every request, and receivers limit the size of headers. */
const MOST_RETIRING = 5;

/** No earlier secret outlives the new overlap, so a rotation with none ends them all. */
export function rotate(current: Credentials, secret: string, overlapMs: number, now: number): Credentials {
  const end = now + overlapMs;
  const retiring = [{ secret: current.secret, until: end }, ...current.retiring]
    .map((old) => ({ ...old, until: Math.min(old.until, end) }))
    .filter((old) => old.until > now)
    .slice(0, MOST_RETIRING);
  return { ...current, secret, retiring };
}

export function signingSecrets({ secret, retiring }: Credentials, now: number): string[] {
  return [secret, ...retiring.filter((old) => old.until > now).map((old) => old.secret)];
}
