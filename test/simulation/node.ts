import { pino } from "pino";
import { Dispatcher } from "../../src/dispatch/dispatcher.ts";
import { Activity } from "../../src/metrics/activity.ts";
import { isOutage } from "../../src/rules/refusal.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { Keyring } from "../../src/runtime/keyring.ts";
import type { Sender } from "../../src/sending/sender.ts";
import type { Connection } from "./connection.ts";
import type { Event } from "./store.ts";

export const keyring = new Keyring([Buffer.alloc(32)]);

const log = pino({ enabled: false });

/** One process: the real dispatcher, with a fake connection to storage and a fake sender. */
export class Node {
  readonly name: string;
  readonly connection: Connection;
  state: "starting" | "running" | "stopping" | "stopped" | "killed" = "starting";
  /** When it was told to stop, by the elapsed time. */
  stopAskedAt = Infinity;
  /** How long it then took to stop. */
  stopTookMs = 0;
  readonly #dispatcher: Dispatcher;

  constructor(name: string, connection: Connection, send: Sender["send"]) {
    this.name = name;
    this.connection = connection;
    // A dispatcher cannot be made to vanish, so a killed one is left waiting for ever.
    const sender: Partial<Sender> = {
      whenCaughtUp: (callback) => void setImmediate(callback),
      withdraw() {},
      send: (request) => (this.state === "killed" ? new Promise(() => {}) : send(request)),
    };
    this.#dispatcher = new Dispatcher({
      engine: connection.engine(),
      sender: sender as Sender,
      keyring,
      clock: systemClock,
      log,
      activity: new Activity(),
    });
  }

  /** A process that cannot reach storage as it starts ends there. */
  async start(): Promise<void> {
    try {
      await this.#dispatcher.start();
      this.state = "running";
    } catch (error) {
      if (!isOutage(error)) throw error;
      this.kill();
    }
  }

  async publish(events: Event[]): Promise<void> {
    try {
      await this.#dispatcher.publishing(events, (claimant) => this.connection.publish(events, claimant));
    } catch (error) {
      if (!isOutage(error)) throw error;
    }
  }

  /** The node that took a pause or a cancel looks at once, beside its regular looks. */
  async look(): Promise<void> {
    try {
      await this.#dispatcher.lookout.look();
    } catch (error) {
      if (!isOutage(error)) throw error;
    }
  }

  async stop(): Promise<void> {
    this.state = "stopping";
    this.stopAskedAt = performance.now();
    await this.#dispatcher.stop();
    this.stopTookMs = performance.now() - this.stopAskedAt;
    this.state = "stopped";
    this.connection.close();
  }

  kill(): void {
    this.state = "killed";
    this.connection.close();
  }
}
