import { Relay } from "../../../src/client/index.ts";
import { cell } from "../data/cell.ts";
import { messageOf } from "../data/errors.ts";
import { recall, remember } from "../data/storage.ts";

type SignIn = { state: "in"; token: string } | { state: "trading" } | { state: "out"; reason?: string };

const API_URL = new URL(".", location.href).href;

/** Two Relays can share an origin under different prefixes. */
const STORAGE_KEY = `relay-sign-in ${API_URL}`;

const stored = recall("sessionStorage", STORAGE_KEY);

export const signIn = cell<SignIn>(stored ? { state: "in", token: stored } : { state: "out" });

/** One retry only: a person is waiting, and lists ask again by themselves. */
export function connect(apiKey?: string, account?: string): Relay {
  return new Relay({ url: API_URL, apiKey, account, retries: 1 });
}

function become(next: SignIn): void {
  remember("sessionStorage", STORAGE_KEY, next.state === "in" ? next.token : undefined);
  signIn.set(next);
}

function tokenIn(fragment: string): string | null {
  return new URLSearchParams(fragment.slice(1)).get("token");
}

/** The key is used for one call, and kept nowhere. */
export async function signInWithAdminKey(key: string): Promise<void> {
  const link = await connect(key).dashboard.createLink({ operator: true });
  const { token } = await connect().dashboard.signIn(tokenIn(link.url.slice(link.url.indexOf("#"))) ?? "");
  become({ state: "in", token });
}

/** Does nothing if another sign-in has taken this one's place. */
export function endSignIn(token: string, reason?: string): void {
  const current = signIn.get();
  if (current.state === "in" && current.token === token) become({ state: "out", reason });
}

async function followLink(): Promise<void> {
  const linkToken = location.hash.startsWith("#token=") ? tokenIn(location.hash) : null;
  if (linkToken === null) return;
  history.replaceState(null, "", "#/");
  // The link may be for someone else, so the earlier sign-in goes even if this one fails.
  const trading: SignIn = { state: "trading" };
  become(trading);
  const next = await connect()
    .dashboard.signIn(linkToken)
    .then(
      ({ token }): SignIn => ({ state: "in", token }),
      (error: Error): SignIn => ({ state: "out", reason: messageOf(error) }),
    );
  if (signIn.get() === trading) become(next);
}

addEventListener("popstate", followLink);
addEventListener("hashchange", followLink);
void followLink();
