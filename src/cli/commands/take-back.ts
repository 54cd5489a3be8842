// The commands for an event that should not have been published.

import type { Listing } from "../../client/index.ts";
import { LARGEST_PAGE } from "../../client/listing.ts";
import { CliError } from "../cli-error.ts";
import { ambiguousAccount, type Call, confirm, type Flags, verb, YES } from "../command.ts";
import { counted, report } from "../output.ts";
import { clearProgress, showProgress } from "../progress.ts";
import { onlyOnce } from "../values.ts";

type Values = { tag?: string; yes?: boolean };
type Named = { id: string; account: string };

const flags: Flags<Values> = { tag: ["--tag <tag>", "every event with this tag", onlyOnce], yes: YES };

export const cancelVerb = verb<Values>({
  usage: "cancel [id]",
  summary: "close an event's pending deliveries, and keep replays from sending it",
  examples: ["relay events cancel evt_7Kd2", "relay events cancel --tag import:2041 --yes"],
  flags,
  async run(call) {
    const { relay, id } = call;
    const tag = await tagOf(call);
    const tagged = tag === undefined ? [] : await namesIn(relay.events.list({ tag, limit: LARGEST_PAGE }));
    if (tagged.length > 0) await confirm(call, `cancel ${described(tagged)}`);
    const data = await forEach(id ? [{ id }] : tagged, "Cancelling", relay.events.cancel);
    const cancelled = data.flatMap((event) => event.cancelled);
    report(
      call,
      { data },
      `Cancelled ${counted(data.length, "event")}, with ${counted(cancelled.length, "pending delivery", "pending deliveries")}.`,
      ...cancelled.flatMap(({ delivery_id, on_the_wire }) => (on_the_wire ? wasOnTheWire(delivery_id) : [])),
    );
  },
});

export const eraseVerb = verb<Values>({
  usage: "erase [id]",
  summary: "erase an event's data and the responses to it, and cancel it",
  examples: ["relay events erase evt_7Kd2", "relay events erase --tag user:7 --account acme --yes"],
  flags,
  async run(call) {
    const { relay, id, account } = call;
    const tag = await tagOf(call);
    const tagged =
      tag === undefined
        ? []
        : [
            ...(await namesIn(relay.events.list({ tag, limit: LARGEST_PAGE }))),
            ...(await namesIn(relay.rejectedEvents.list({ tag, account, limit: LARGEST_PAGE }))),
          ];
    const events = id ? [{ id }] : tagged;
    if (events.length > 0) await confirm(call, `erase the data of ${id || described(tagged)}`);
    await forEach(events, "Erasing", relay.events.erase);
    report(call, { erased: events.map((event) => event.id) }, `Erased ${id || described(tagged)}.`);
  },
});

export function wasOnTheWire(deliveryId: string): string {
  return `An attempt of ${deliveryId} may already have been on the wire, so its receiver may get the event.`;
}

async function tagOf({
  relay,
  id,
  account,
  isAccountImplied,
  values: { tag },
}: Call<Values>): Promise<string | undefined> {
  if ((id === "") === (tag === undefined)) throw new CliError("Give either an event's id or --tag.");
  if (tag !== undefined && isAccountImplied) throw ambiguousAccount(account, "every account");
  // A mistyped account has no events, and that would pass for a job done.
  if (account !== undefined) await relay.accounts.get(account);
  return tag;
}

/** Without their data, which may not fit in memory. */
async function namesIn(listing: Listing<Named>): Promise<Named[]> {
  const events: Named[] = [];
  for await (const { id, account } of listing) events.push({ id, account });
  return events;
}

/** One tag can mean different things in different accounts, so whoever confirms is told of those. */
function described(events: Named[]): string {
  if (events.length === 0) return "no events: none was found by this tag";
  const accounts = new Set(events.map((event) => event.account));
  const where = accounts.size === 1 ? `the account ${[...accounts]}` : counted(accounts.size, "account");
  return `${counted(events.length, "event")} in ${where}`;
}

async function forEach<Answer>(
  events: { id: string }[],
  label: string,
  act: (id: string) => Promise<Answer>,
) {
  const answers: Answer[] = [];
  try {
    for (const { id } of events) showProgress(label, answers.push(await act(id)), events.length);
    return answers;
  } finally {
    clearProgress();
  }
}
