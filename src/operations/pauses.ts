import type { SERVICE_ROUTES } from "../contract/service.ts";
import type { PauseChange } from "../engine/pause.ts";
import { may } from "../rules/access.ts";
import { type Pausable, pausesOver, SERVICE, scopeOf } from "../rules/pauses.ts";
import type { Context, Handlers } from "./handler.ts";

export const serviceHandlers: Handlers<typeof SERVICE_ROUTES> = {
  "GET /admin/v1/service": (context) => showPausesOf(context, SERVICE),

  async "PUT /admin/v1/service"(context, { body }) {
    await context.engine.putService(body, context.now);
    await context.lookout.look();
    return showPausesOf(context, SERVICE);
  },
};

export function pauseChange({ caller }: Context, paused: boolean | undefined): PauseChange | undefined {
  return paused === undefined ? undefined : { paused, by: may(caller, "operator") ? "operator" : "customer" };
}

/** Gives a function that says, of any of the subjects, whether it is paused itself and what is over it. */
export async function showPauses({ engine }: Context, subjects: Pausable[]) {
  const over = pausesOver(await engine.readPauses(subjects));
  return (subject: Pausable) => {
    const pauses = over(subject).map((pause) => ({ ...pause, scope: scopeOf(pause) }));
    return { paused: pauses.at(-1)?.scope === scopeOf(subject), pauses };
  };
}

export async function showPausesOf(context: Context, subject: Pausable) {
  return (await showPauses(context, [subject]))(subject);
}
