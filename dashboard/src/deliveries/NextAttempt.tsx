import { Due } from "../ui/Time.tsx";

/** A pause outlasts a due time, and the API goes on giving that time. */
export function NextAttempt({ at, isPaused }: { at: string; isPaused: boolean }) {
  return <>Next attempt {isPaused ? "after the pause" : <Due at={at} />}</>;
}
