import type { Db, Wakeup } from "./db.ts";
import { OPERATIONS } from "./operations.ts";

export type OperationKind = keyof typeof OPERATIONS;

type AllOperations = (typeof OPERATIONS)["group"] &
  (typeof OPERATIONS)["write"] &
  (typeof OPERATIONS)["lookup"] &
  (typeof OPERATIONS)["list"] &
  (typeof OPERATIONS)["lease"];

type WithoutDb<F> = F extends (db: Db, ...args: infer A) => infer R ? (...args: A) => R : never;

/** Every store operation, callable without its database. Arguments and results are plain data. */
export type Store = { [Name in keyof AllOperations]: WithoutDb<AllOperations[Name]> } & {
  /** The listener hears of this node's own writes before they return, and of other nodes' soon after. */
  onWakeups(listener: (wakeups: Wakeup[]) => void): void;
  close(): Promise<void>;
};

export interface Call {
  kind: OperationKind;
  name: string;
  args: unknown[];
}

export interface Answer {
  result: unknown;
  wakeups: Wakeup[];
}

/** Where operations run. */
export interface Backend {
  run(call: Call): Promise<Answer>;
  onForeignWakeups?(listener: (wakeups: Wakeup[]) => void): void;
  close(): Promise<void>;
}

export function storeOn(backend: Backend): Store {
  let notify = (_wakeups: Wakeup[]) => {};
  const store: Record<string, unknown> = {
    onWakeups(listener: typeof notify) {
      notify = listener;
      backend.onForeignWakeups?.(listener);
    },
    close: () => backend.close(),
  };
  for (const kind of Object.keys(OPERATIONS) as OperationKind[]) {
    for (const name of Object.keys(OPERATIONS[kind])) {
      store[name] = async (...args: unknown[]) => {
        const { result, wakeups } = await backend.run({ kind, name, args });
        if (wakeups.length > 0) notify(wakeups);
        return result;
      };
    }
  }
  return store as Store;
}

export function needsTransaction({ kind }: Call): boolean {
  return kind !== "lookup" && kind !== "list";
}

/** For a backend: runs the operation that a call names. */
export async function perform(db: Db, { kind, name, args }: Call): Promise<Answer> {
  const operations = OPERATIONS[kind] as Record<string, (db: Db, ...args: never[]) => Promise<unknown>>;
  db.wakeups.length = 0;
  const result = await operations[name]?.(db, ...(args as never[]));
  return { result, wakeups: db.wakeups.splice(0) };
}
