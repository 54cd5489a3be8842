import { useState } from "react";
import type { Endpoint } from "../../../src/client/index.ts";

/**
 * A form's part whose saved values cannot be read back, so they are kept or replaced as a set.
 * `blank` has the shape of what is saved, without the values. `url` is the form's.
 */
export function useWriteOnly<Value>(
  endpoint: Endpoint | undefined,
  url: string,
  isSaved: boolean,
  blank: Value,
) {
  const [edited, set] = useState<Value>();
  const isMoving =
    isSaved && URL.canParse(url) && new URL(url).origin !== new URL(endpoint?.url ?? url).origin;
  const isKept = edited === undefined && !isMoving;
  return {
    value: edited ?? blank,
    /** Undefined goes back to what is saved. */
    set,
    isSaved,
    isMoving,
    isKept,
    /** Whether to show what is saved in place of the controls. */
    isFolded: isSaved && isKept,
    canRevert: isSaved && !isKept && !isMoving,
  };
}
