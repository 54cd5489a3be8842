// A tab's storage is shared by all its frames and all the pages in its history, and each of those may have been
// opened with a link for another account. So every sign-in is stored in a slot of its own, and every entry in the
// history names its slot. The browser keeps that name through a reload, Back and Forward.

import { Relay } from "../../../src/client/index.ts";
import { randomKey } from "../../../src/client/transport.ts";
import { cell } from "../data/cell.ts";
import { messageOf } from "../data/errors.ts";
import { recall, remember } from "../data/storage.ts";

type SignIn = { state: "in"; token: string } | { state: "trading" } | { state: "out"; reason?: string };

export const IS_EMBEDDED = window.self !== window.top;

const API_URL = new URL(".", location.href).href;

/** Two Relays can share an origin under different prefixes. */
const keyOf = (name: string) => `relay-sign-in ${API_URL} ${name}`;
/** The slot for an address that is typed into the tab. A frame has no claim to it. */
const LATEST = keyOf("latest");
/** The page that someone came for, before they had to go and get a link. */
const WANTED = keyOf("wanted");

export const signIn = cell<SignIn>({ state: "out" });

/** What this page has seen of each slot, which is all there is if the browser refuses it storage. */
const slots = new Map<string, SignIn>();
let slot = (!IS_EMBEDDED && recall("sessionStorage", LATEST)) || randomKey();

/** One retry only: a person is waiting, and lists ask again by themselves. */
export function connect(apiKey?: string, account?: string): Relay {
  return new Relay({ url: API_URL, apiKey, account, retries: 1 });
}

function fill(which: string, next: SignIn): void {
  slots.set(which, next);
  remember("sessionStorage", keyOf(which), next.state === "in" ? next.token : undefined);
  if (which === slot) signIn.set(next);
}

/** Makes a slot that of the present history entry. */
function enter(which: string, address?: string): void {
  slot = which;
  if (!IS_EMBEDDED) remember("sessionStorage", LATEST, slot);
  if (history.state?.slot !== slot) history.replaceState(history.state, "", address);
  const token = recall("sessionStorage", keyOf(slot));
  signIn.set(slots.get(slot) ?? (token ? { state: "in", token } : { state: "out" }));
}

function tokenIn(fragment: string): string | null {
  return new URLSearchParams(fragment.slice(1)).get("token");
}

/** The key is used for one call, and kept nowhere. */
export async function signInWithAdminKey(key: string): Promise<void> {
  const link = await connect(key).dashboard.createLink({ operator: true });
  const { token } = await connect().dashboard.signIn(tokenIn(link.url.slice(link.url.indexOf("#"))) ?? "");
  remember("sessionStorage", WANTED, undefined);
  // A new slot, or Back would show the operator's view where a customer's used to be.
  enter(randomKey());
  fill(slot, { state: "in", token });
}

/** Does nothing if another sign-in has taken this one's place. */
export function endSignIn(token: string, reason?: string): void {
  const current = signIn.get();
  if (current.state === "in" && current.token === token) fill(slot, { state: "out", reason });
}

async function followLink(linkToken: string): Promise<void> {
  const own = randomKey();
  fill(own, { state: "trading" });
  enter(own, recall("sessionStorage", WANTED) ?? "#/");
  remember("sessionStorage", WANTED, undefined);
  const next = await connect()
    .dashboard.signIn(linkToken)
    .then(
      ({ token }): SignIn => ({ state: "in", token }),
      (error: Error): SignIn => ({ state: "out", reason: messageOf(error) }),
    );
  fill(own, next);
}

function followAddress(): void {
  const linkToken = location.hash.startsWith("#token=") ? tokenIn(location.hash) : null;
  if (linkToken !== null) return void followLink(linkToken);
  const named: string | undefined = history.state?.slot;
  enter(named ?? slot);
  if (!named && signIn.get().state === "out" && location.hash.startsWith("#/"))
    remember("sessionStorage", WANTED, location.hash);
}

// The router writes most entries, and has no way to add something to all of them.
for (const method of ["pushState", "replaceState"] as const) {
  const write = history[method].bind(history);
  history[method] = (state, ...rest) => write({ ...state, slot }, ...rest);
}
addEventListener("popstate", followAddress);
followAddress();
