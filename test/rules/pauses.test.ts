import { expect, test } from "vitest";
import { seeded } from "../../faults/schedule.ts";
import { excusedMs, type Pause, SERVICE } from "../../src/rules/pauses.ts";

test("however three pauses overlap, each paused moment of a spell of failures is excused once", () => {
  const random = seeded("pauses");
  for (let round = 0; round < 200; round++) {
    const failingSince = Math.floor(random() * 20);
    const pauses: (Pause | undefined)[] = [undefined, undefined, undefined];
    let [excused, paused] = [0, 0];
    for (let now = 0; now <= 60; now++) {
      for (const [index, pause] of pauses.entries()) {
        if (now === 60 ? !pause : random() > 0.15) continue;
        pauses[index] = pause ? undefined : { ...SERVICE, paused_by: "operator", paused_at: now };
        if (pause)
          excused += excusedMs(
            pause,
            pauses.flatMap((each) => each ?? []),
            failingSince,
            now,
          );
      }
      if (now >= failingSince && pauses.some(Boolean)) paused++;
    }
    expect(excused).toBe(paused);
  }
});
