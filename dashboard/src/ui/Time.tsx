import { cell } from "../data/cell.ts";
import { dateTime, fromNow } from "../data/format.ts";

const clock = cell(Date.now());
setInterval(() => clock.set(Date.now()), 1000);

/** The time, to the second. */
export const useNow = () => clock.useValue();

export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={dateTime(at)}>
      {fromNow(at, useNow())}
    </time>
  );
}

/** For something that happens no sooner than `at`, and is `overdue` after it. */
export function Due({ at, overdue = "now" }: { at: string; overdue?: string }) {
  return Date.parse(at) - useNow() < 2000 ? overdue : <Time at={at} />;
}
