// Group commit: the calls that arrive while one group runs make up the next. No timer waits for a group
// to fill, so a lone call goes at once.
//
// Accounts share groups, and so one of them could hold up the rest. Three rules prevent that:
//
// - Accounts take turns to fill a group, and each is in only one running group at a time.
// - A call that is known to be costly runs *apart*: in a group of its account's own, beside the shared ones.
// - A shared group that fails is halved until the account that caused it is alone. That account then runs
//   apart, where it may wait for a lock, and where a call that is at fault fails by itself.

import { setTimeout as sleep } from "node:timers/promises";
import { Contention, isOutage } from "../rules/refusal.ts";
import { addTo, groupBy } from "./collections.ts";

export interface GroupWork<In, Out> {
  /** Answers each input in order. If it throws, it must be safe to run the same inputs again. */
  run(inputs: In[], isApart: boolean): Promise<Out[]>;
  /** A group stops growing once its weights add up to this. */
  capacity: number;
  /** The same for one account's calls in it, if that is less. */
  capacityEach?: number;
  weigh(input: In): number;
  /** How many groups of each sort may run at once. One, unless given. */
  atOnce?: { shared: number; apart: number };
  isCostly?(input: In): boolean;
  /** A rest after a shared group that was not full, for work that nobody is waiting on. */
  restMs?: number;
  /** An account that runs into a lock even apart lines up again, with its calls in their order, instead of failing. */
  outwaitsLocks?: boolean;
}

/** For work that accounts never share. Each has one group at a time, of what it has waiting. */
export const ALWAYS_APART = { isCostly: () => true, atOnce: { shared: 0, apart: 64 } };

interface Call<In, Out> {
  account: string;
  input: In;
  resolve(output: Out): void;
  reject(error: unknown): void;
}

export class Grouper<In, Out> {
  readonly #work: GroupWork<In, Out>;
  /** The calls of each account that has some waiting, or is in a running group. */
  readonly #calls = new Map<string, Call<In, Out>[]>();
  /** The accounts whose next call can start, in the order of their turns. */
  readonly #ready = { shared: new Set<string>(), apart: new Set<string>() };
  readonly #running = { shared: new Set<Promise<void>>(), apart: new Set<Promise<void>>() };
  /** Accounts that failed a shared group, and whose next group is therefore their own. */
  readonly #blocked = new Set<string>();
  #starting: Promise<void> | undefined;

  constructor(work: GroupWork<In, Out>) {
    this.#work = work;
  }

  call(account: string, input: In): Promise<Out> {
    return new Promise((resolve, reject) => {
      const call = { account, input, resolve, reject };
      const calls = this.#calls.get(account);
      if (calls) return void calls.push(call);
      this.#calls.set(account, [call]);
      this.#lineUp(account);
      // Calls from the same turn of the event loop travel together.
      this.#starting ??= new Promise((next) => setImmediate(next)).then(() => {
        this.#starting = undefined;
        this.#start();
      });
    });
  }

  /** Resolves once no call is left. */
  async idle(): Promise<void> {
    while (this.#calls.size > 0)
      await Promise.all([this.#starting, ...this.#running.shared, ...this.#running.apart]);
  }

  /** Puts an account that is in no running group at the back of the line that its next call belongs in. */
  #lineUp(account: string): void {
    const [next] = this.#calls.get(account) ?? [];
    const isBlocked = this.#blocked.delete(account);
    if (!next) this.#calls.delete(account);
    else this.#ready[isBlocked || this.#work.isCostly?.(next.input) ? "apart" : "shared"].add(account);
  }

  #start(): void {
    for (const sort of ["shared", "apart"] as const) {
      const [ready, running] = [this.#ready[sort], this.#running[sort]];
      while (ready.size > 0 && running.size < (this.#work.atOnce?.[sort] ?? 1)) {
        const done: Promise<void> = this.#runNext(ready, sort === "apart").then(() => {
          running.delete(done);
          this.#start();
        });
        running.add(done);
      }
    }
  }

  async #runNext(ready: Set<string>, isApart: boolean): Promise<void> {
    const { group, isFull } = this.#fill(ready, isApart);
    await this.#run(group, isApart);
    if (this.#work.restMs && !isApart && !isFull) await sleep(this.#work.restMs);
  }

  #fill(ready: Set<string>, isApart: boolean): { group: Call<In, Out>[]; isFull: boolean } {
    const { capacity, capacityEach = capacity, weigh, isCostly } = this.#work;
    const group: Call<In, Out>[] = [];
    const weights = new Map<string, number>();
    let weight = 0;
    const hasItsFill = (account: string) => (weights.get(account) ?? 0) >= capacityEach;
    const takeOne = (account: string) => {
      const calls = this.#calls.get(account) ?? [];
      const [next] = calls;
      if (!next || weight >= capacity || hasItsFill(account) || (!isApart && isCostly?.(next.input)))
        return false;
      calls.shift();
      group.push(next);
      const added = weigh(next.input);
      weight += added;
      addTo(weights, account, added);
      return true;
    };

    let accounts: string[] = [];
    for (const account of ready) {
      if (!takeOne(account)) break;
      ready.delete(account);
      accounts.push(account);
      if (isApart) break;
    }
    while (accounts.length > 0) accounts = accounts.filter(takeOne);
    return { group, isFull: weight >= capacity || [...weights.keys()].some(hasItsFill) };
  }

  /** The group's accounts line up again as soon as it has ended, even if it is half of one that has not. */
  async #run(group: Call<In, Out>[], isApart: boolean): Promise<void> {
    const byAccount = groupBy(group, (call) => call.account);
    try {
      await this.#answer(group, isApart);
    } catch (error) {
      const mayRunAgain = this.#mayRunAgain(error, isApart);
      if (!mayRunAgain && isOutage(error)) this.#giveUp(group, isApart, error);
      else if (byAccount.size > 1) return this.#runHalves([...byAccount.values()], isApart);
      else if (mayRunAgain) this.#putBack(group);
      else await this.#findFault(group, error);
    }
    for (const account of byAccount.keys()) this.#lineUp(account);
    this.#start();
  }

  /** Whether the account that caused the error gets another try, apart. */
  #mayRunAgain(error: unknown, isApart: boolean): boolean {
    if (error instanceof Contention) return !isApart || this.#work.outwaitsLocks === true;
    return !isApart && !isOutage(error);
  }

  async #runHalves(byAccount: Call<In, Out>[][], isApart: boolean): Promise<void> {
    await Promise.all(halves(byAccount).map((half) => this.#run(half.flat(), isApart)));
  }

  /** These calls are all one account's. */
  #putBack(calls: Call<In, Out>[]): void {
    const { account } = calls[0] as Call<In, Out>;
    this.#calls.get(account)?.unshift(...calls);
    this.#blocked.add(account);
  }

  async #answer(group: Call<In, Out>[], isApart: boolean): Promise<void> {
    const inputs = group.map((call) => call.input);
    const outputs = await this.#work.run(inputs, isApart);
    for (const [index, call] of group.entries()) call.resolve(outputs[index] as Out);
  }

  /** In an outage, those who wait would each sit through a timeout to learn the same. */
  #giveUp(group: Call<In, Out>[], isApart: boolean, error: unknown): void {
    const others = isApart ? [] : [...this.#ready.shared];
    const accounts = [...group.map((call) => call.account), ...others];
    const waiting = accounts.flatMap((account) => this.#calls.get(account)?.splice(0) ?? []);
    for (const call of [...group, ...waiting]) call.reject(error);
    for (const account of others) {
      this.#ready.shared.delete(account);
      this.#calls.delete(account);
    }
  }

  /** Runs one account's calls in halves, in order, until only those that are at fault have failed. */
  async #findFault(calls: Call<In, Out>[], error: unknown): Promise<void> {
    if (calls.length === 1 || isOutage(error)) for (const call of calls) call.reject(error);
    else
      for (const half of halves(calls))
        await this.#answer(half, true).catch((next) => this.#findFault(half, next));
  }
}

function halves<T>(items: T[]): T[][] {
  const middle = Math.ceil(items.length / 2);
  return [items.slice(0, middle), items.slice(middle)];
}
