import { FairQueue } from "../runtime/fair-queue.ts";

export interface StaggerLimits {
  atOnce: number;
  /** A job that takes longer is waiting for the network, and makes room for the next. */
  countedMs: number;
}

/**
 * Starts lookups, handshakes or requests for tokens a few at a time, with accounts taking turns. A thousand at once
 * would keep the thread from every webhook that is ready to go. This is about the CPU, so it runs on real time.
 */
export class Stagger {
  readonly #limits: StaggerLimits;
  readonly #waiting = new FairQueue<{ start?: () => void }>();
  #underWay = 0;

  constructor(limits: StaggerLimits) {
    this.#limits = limits;
  }

  /** Whether a job that came now would have to wait. */
  get isFull(): boolean {
    return this.#underWay >= this.#limits.atOnce;
  }

  /** `start` may be called at once. If it goes ahead, it calls `count`. Returns a function that gives the turn up. */
  inTurn(account: string, start: () => void): () => void {
    const turn: { start?: () => void } = { start };
    this.#waiting.push(account, turn);
    this.#startSome();
    return () => {
      turn.start = undefined;
    };
  }

  /** Counts a job until the returned function is called, or its time is up. */
  count(countedMs = this.#limits.countedMs): () => void {
    let isCounted = true;
    const end = () => {
      if (!isCounted) return;
      isCounted = false;
      clearTimeout(timer);
      this.#underWay--;
      this.#startSome();
    };
    const timer = setTimeout(end, countedMs);
    this.#underWay++;
    return end;
  }

  #startSome(): void {
    while (!this.isFull && !this.#waiting.isEmpty) this.#waiting.shift()?.start?.();
  }
}
