import { setTimeout as sleep } from "node:timers/promises";
import { type PolledEvent, type Relay, RelayError } from "../../client/index.ts";
import { MINUTE, SECOND } from "../../rules/duration.ts";
import { CliError } from "../cli-error.ts";
import { note } from "../output.ts";
import { accountsToFollow, type Followed } from "./accounts.ts";
import type { Arrival } from "./forward.ts";
import { closeInbox, type Inbox, lossOf, openInbox } from "./inbox.ts";
import { Outages } from "./outages.ts";
import { pastEvents } from "./past.ts";
import type { Report } from "./report.ts";
import { isAmong, type Subscription } from "./subscription.ts";

export interface Following {
  relay: Relay;
  /** Null for every account. */
  account: string | null;
  isOperator: boolean;
  inboxName: string;
  wanted: string[];
  subscription: Subscription;
  /** From the server's time, the time of the first past event to forward. */
  since: ((now: number) => number) | undefined;
  report: Report;
  forward(event: Arrival): Promise<void>;
}

/** How often it looks for what no poll tells: a new account, a pause, a revoked key. */
const LOOK_MS = SECOND;
/** The time that a publish which did not see a new inbox is given to commit. */
const COMMIT_MS = SECOND;
/** An event that entered the log this long before an inbox was made cannot be in it, however slow its commit. */
const OVERLAP_MS = 2 * MINUTE;
/** Whoever has pressed Ctrl-C waits no longer for a Relay that is down. */
const CLOSE_MS = 3 * SECOND;

/** Keeps an inbox in each account that it follows, and forwards their events one at a time. */
export class Follower {
  readonly #options: Following;
  readonly #outages: Outages;
  /** By account. One that is still being made must be deleted too. */
  readonly #inboxes = new Map<string, Promise<Inbox | undefined>>();
  /** The ids of events from the log that an inbox may bring again. */
  readonly #forwarded = new Set<string>();
  /** Accounts that refused an inbox. */
  readonly #leftOut = new Set<string>();
  readonly #closing = new AbortController();
  #turn = Promise.resolve();
  #fail: (error: unknown) => void = () => {};

  constructor(options: Following) {
    this.#options = options;
    this.#outages = new Outages(options.report);
  }

  /** It only ever rejects. From `onReady` on, no new event is missed. */
  run(onReady: () => void): Promise<never> {
    return new Promise((_, reject) => {
      this.#fail = reject;
      this.#start(onReady).catch(reject);
    });
  }

  /** Deletes the inboxes, and names those that it could not. */
  async close(): Promise<void> {
    this.#closing.abort();
    const late = sleep(CLOSE_MS, false);
    const closings = [...this.#inboxes.values()].map(async (opening) => {
      const inbox = await Promise.race([opening.catch(() => undefined), late.then(() => undefined)]);
      if (!inbox) return;
      const closed = closeInbox(this.#options.relay, inbox).then(
        () => true,
        () => false,
      );
      if (!(await Promise.race([closed, late])))
        note(`Could not delete the endpoint ${inbox.id}. The next relay listen to this target does.`);
    });
    await Promise.all(closings);
  }

  async #start(onReady: () => void): Promise<void> {
    const { relay, account, since } = this.#options;
    const accounts = await this.#listAccounts();
    const opened = await Promise.all(accounts.map(({ id }) => this.#open(id)));
    const inboxes = opened.filter((inbox) => inbox !== undefined);
    if (accounts.length > 0 && inboxes.length === 0) throw new CliError("No account is left to follow.");
    const isAwaited = account !== null && accounts.length === 0;
    if (isAwaited) note(`There is no account ${account} yet. Its events are forwarded once it has some.`);
    onReady();
    for (const inbox of inboxes) this.#watch(inbox).catch(this.#fail);
    if (since && inboxes[0]) await this.#catchUp(relay, since(Date.parse(inboxes[0].created_at)), inboxes[0]);
    for (const inbox of inboxes) this.#collect(inbox).catch(this.#fail);
    if (account === null || isAwaited) await this.#joinNewAccounts(accounts);
  }

  async #joinNewAccounts(known: Followed[]): Promise<never> {
    for (;;) {
      await sleep(LOOK_MS);
      const accounts = await this.#listAccounts();
      const isKnown = ({ id, created_at }: Followed) =>
        known.some((it) => it.id === id && it.created_at === created_at);
      for (const account of accounts) if (!isKnown(account)) this.#join(account.id).catch(this.#fail);
      known = accounts;
    }
  }

  /** An account comes into being with its first event, which is thus older than its inbox. */
  async #join(account: string): Promise<void> {
    const inbox = await this.#open(account);
    if (!inbox) return;
    this.#watch(inbox).catch(this.#fail);
    await this.#catchUp(this.#options.relay.forAccount(account), 0, inbox);
    await this.#collect(inbox);
  }

  #listAccounts(): Promise<Followed[]> {
    return this.#outages.call(() => accountsToFollow(this.#options.relay, this.#options));
  }

  /** Undefined if the account is left out. */
  #open(account: string): Promise<Inbox | undefined> {
    const { relay, inboxName, subscription } = this.#options;
    this.#closing.signal.throwIfAborted();
    this.#leftOut.delete(account);
    const opening = this.#outages
      .call(() => openInbox(relay.forAccount(account), inboxName, subscription))
      .catch((error) => {
        if (!(error instanceof RelayError) || this.#options.account !== null) throw error;
        note(`The events of ${account} are not forwarded. ${error.message}`);
        this.#leftOut.add(account);
        return undefined;
      });
    this.#inboxes.set(account, opening);
    return opening;
  }

  async #catchUp(relay: Relay, since: number, inbox: Inbox): Promise<void> {
    await sleep(COMMIT_MS);
    const overlapStart = Date.parse(inbox.created_at) - OVERLAP_MS;
    const events = pastEvents((query) => this.#outages.call(() => relay.events.list(query)), since);
    for await (const event of events) {
      const { id, type, cancelled_at, created_at, updated_at } = event;
      if (this.#leftOut.has(event.account)) continue;
      if (cancelled_at || !isAmong(this.#options.wanted, type) || this.#forwarded.has(id)) continue;
      if (Date.parse(updated_at) >= overlapStart) this.#forwarded.add(id);
      await this.#forward({ ...event, timestamp: created_at }, event.account);
    }
  }

  async #collect({ id, account, secret }: Inbox): Promise<void> {
    const { signal } = this.#closing;
    const onOutage = (error?: RelayError) => this.#outages.hear(error?.message);
    while (!signal.aborted) {
      try {
        for await (const event of this.#options.relay.endpoints.poll(id, { secret, signal, onOutage }))
          if (!this.#forwarded.delete(event.id)) await this.#forward(event, account);
      } catch (error) {
        const loss = lossOf(id, error);
        if (!loss) await this.#outages.waitOut(error);
        else if (this.#options.account !== null) throw new CliError(loss);
        // One account of many, which may just have been erased, is no reason to drop the others.
        else return note(`The events of ${account} are no longer forwarded. ${loss}`);
      }
    }
  }

  /** A paused endpoint answers polls as an idle one does, and its secret still works after the key is revoked. */
  async #watch({ id, account }: Inbox): Promise<void> {
    const { relay, report } = this.#options;
    for (let wasPaused = false; !this.#closing.signal.aborted; await sleep(LOOK_MS)) {
      const endpoint = await this.#outages
        .call(() => relay.endpoints.get(id))
        .catch((error) => {
          // Its next poll says so.
          if (error.code !== "resource_not_found") throw error;
        });
      if (!endpoint) return;
      if (endpoint.withheld?.reason === "modules_missing")
        throw new CliError(
          "This key no longer reads all these events. Run relay listen again for those that it does.",
        );
      const [pause] = endpoint.pauses;
      if (pause && !wasPaused) report({ kind: "paused", account, scope: pause.scope });
      if (!pause && wasPaused) report({ kind: "resumed", account });
      wasPaused = pause !== undefined;
    }
  }

  #forward(event: PolledEvent, account: string): Promise<void> {
    this.#turn = this.#turn.then(() => {
      this.#closing.signal.throwIfAborted();
      return this.#options.forward({ ...event, account });
    });
    return this.#turn;
  }
}
