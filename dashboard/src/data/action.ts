import { useMutation } from "@tanstack/react-query";
import { useCallback, useRef } from "react";
import type { CallOptions } from "../../../src/client/index.ts";
import { randomKey } from "../../../src/client/transport.ts";
import { wasDoneBefore } from "./errors.ts";

export interface Action<Result = unknown> {
  run: () => void;
  isPending: boolean;
  error: Error | null;
  data: Result | undefined;
}

interface Options<Result> {
  onSuccess?: (result: Result) => void;
  onError?: (error: Error) => void;
  /** Otherwise it can be run again only after it has failed. */
  isRepeatable?: boolean;
}

/**
 * Something that a person asks for, and that happens once however often they ask. `act` passes its options to a call
 * that takes an idempotency key, so that trying again after a lost answer is safe too.
 */
export function useAction<Result>(
  act: (options: CallOptions) => Promise<Result>,
  { onSuccess, onError, isRepeatable }: Options<Result> = {},
): Action<Result> {
  // Not state, which would change only at the next render, after a quick second click.
  const guard = useRef({ isTaken: false, idempotencyKey: randomKey() });
  const release = () => {
    guard.current = { isTaken: false, idempotencyKey: randomKey() };
  };
  const { mutate, isPending, error, data } = useMutation({
    mutationFn: act,
    onSuccess(result) {
      if (isRepeatable) release();
      onSuccess?.(result);
    },
    onError(failure) {
      // A refused call does not use up its key, so the key can stay until a call is known to have got through.
      if (wasDoneBefore(failure)) release();
      guard.current.isTaken = false;
      onError?.(failure);
    },
  });

  const run = useCallback(() => {
    if (guard.current.isTaken) return;
    guard.current.isTaken = true;
    mutate({ idempotencyKey: guard.current.idempotencyKey });
  }, [mutate]);
  return { run, isPending, error, data };
}
