import { Relay } from "../../src/client/index.ts";
import { SECOND } from "../../src/rules/duration.ts";
import type { Receiver } from "../support/receiver.ts";
import { ADMIN_KEY, type TestRelay } from "../support/relay.ts";

/** A refusal is thrown at once, and not tried again. */
export function connect({ url }: { url: string }, apiKey = ADMIN_KEY): Relay {
  return new Relay({ url, apiKey, retries: 0 });
}

/** The data of each webhook so far, in the order of arrival. */
export function dataAt({ requests }: Receiver): unknown[] {
  return requests.map(({ text }) => JSON.parse(text).data);
}

/** Gives the node's claims and reviews a few rounds, in which anything that is free to go would. */
export async function letRoundsPass(relay: TestRelay): Promise<void> {
  for (let round = 0; round < 4; round++) {
    relay.clock.advance(SECOND);
    // Its answer comes from storage, and so after those of the round's first calls.
    for (let call = 0; call < 3; call++) await relay.request("GET", "/readyz");
  }
}
