// A poll that waits costs storage nothing. A wake-up ends its wait. Since one can be lost, the node also asks once a
// second, in one query, about all the lanes at which polls are waiting.

import type { Engine } from "../engine/engine.ts";
import { SECOND } from "../rules/duration.ts";
import { LIMITS } from "../rules/limits.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Clock } from "../runtime/clock.ts";
import { addTo, getOrAdd } from "../runtime/collections.ts";
import type { DutyWork } from "../runtime/duty.ts";

/** One poll's interest in its lane, from before its first read until `end`. */
export interface Watch {
  /** Whether the lane has changed from `stamp`. False at the deadline, on a hang-up, and when the node stops. */
  forChange(stamp: string, deadline: number, hungUp: AbortSignal): Promise<boolean>;
  end(): void;
}

interface Watcher {
  /** A wake-up came while it was reading. */
  wasWoken: boolean;
  waiting?: { stamp: string; finish(hasChanged: boolean): void };
}

interface PollServices {
  engine: Pick<Engine, "listen" | "readPollStates">;
  clock: Clock;
}

export class WaitingPolls {
  readonly duty: DutyWork = { name: "waiting polls", everyMs: SECOND, step: () => this.#check() };
  readonly #services: PollServices;
  readonly #byEndpoint = new Map<string, Set<Watcher>>();
  readonly #byAccount = new Map<string, number>();
  #stopped = false;

  constructor(services: PollServices) {
    this.#services = services;
  }

  start(): void {
    this.#services.engine.listen((news) => {
      for (const { endpoint_id } of "wakeups" in news ? news.wakeups : []) {
        for (const watcher of this.#byEndpoint.get(endpoint_id) ?? []) {
          if (watcher.waiting) watcher.waiting.finish(true);
          else watcher.wasWoken = true;
        }
      }
    });
  }

  /** Every poll answers now, and its next one can go to another node. */
  stop(): void {
    this.#stopped = true;
    for (const watchers of this.#byEndpoint.values())
      for (const { waiting } of watchers) waiting?.finish(false);
  }

  watch(account: string, endpointId: string): Watch {
    // It could not wait, and after an empty answer its client would be back at once.
    if (this.#stopped) throw new Refusal("unavailable", "This node is stopping. Poll again shortly.");
    if ((this.#byAccount.get(account) ?? 0) >= LIMITS.pollsAtOnce) {
      const message = `An account can have ${LIMITS.pollsAtOnce.toLocaleString("en")} polls under way. One at a time is enough for an endpoint.`;
      throw new Refusal("rate_limited", message);
    }
    const watcher: Watcher = { wasWoken: false };
    const siblings = getOrAdd(this.#byEndpoint, endpointId, () => new Set()).add(watcher);
    addTo(this.#byAccount, account, 1);
    return {
      forChange: (stamp, deadline, hungUp) => this.#wait(watcher, stamp, deadline, hungUp),
      end: () => {
        siblings.delete(watcher);
        if (siblings.size === 0) this.#byEndpoint.delete(endpointId);
        addTo(this.#byAccount, account, -1);
      },
    };
  }

  #wait(watcher: Watcher, stamp: string, deadline: number, hungUp: AbortSignal): Promise<boolean> {
    const { clock } = this.#services;
    return new Promise((resolve) => {
      const giveUp = () => finish(false);
      const cancel = clock.after(deadline - clock.elapsed(), giveUp);
      const finish = (hasChanged: boolean) => {
        cancel();
        hungUp.removeEventListener("abort", giveUp);
        Object.assign(watcher, { wasWoken: false, waiting: undefined });
        resolve(hasChanged);
      };
      hungUp.addEventListener("abort", giveUp);
      watcher.waiting = { stamp, finish };
      if (this.#stopped || hungUp.aborted || deadline <= clock.elapsed()) giveUp();
      else if (watcher.wasWoken) finish(true);
    });
  }

  async #check(): Promise<void> {
    const ids = [...this.#byEndpoint.keys()];
    if (ids.length === 0) return;
    const states = await this.#services.engine.readPollStates(ids);
    for (const id of ids) {
      for (const { waiting } of this.#byEndpoint.get(id) ?? [])
        if (waiting && waiting.stamp !== states.get(id)?.stamp) waiting.finish(true);
    }
  }
}
