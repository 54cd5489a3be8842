import type { z } from "zod";
import type { Me, SIGN_IN_ROUTES } from "../contract/sign-ins.ts";
import { missing } from "../rules/access.ts";
import { HOUR, MINUTE } from "../rules/duration.ts";
import { Refusal } from "../rules/refusal.ts";
import { isToken, newToken, tokenHash } from "../rules/tokens.ts";
import type { Handlers } from "./handler.ts";

const LINK_MS = 10 * MINUTE;
const SIGN_IN_MS = 8 * HOUR;

export const signInHandlers: Handlers<typeof SIGN_IN_ROUTES> = {
  async "POST /admin/v1/dashboard_links"({ store, settings, caller, now }, { body, header }) {
    const { account = null, member = null, operator = false, read_only = false } = body;
    if (operator ? account !== null || member !== null : account === null) {
      const message = 'Give either an account, with or without a member, or "operator": true.';
      throw new Refusal("invalid_request", message, "account");
    }
    // It could renew itself for ever, outliving the admin key that it came from.
    if (operator && caller.credential)
      throw missing("Only the admin key can make a link for the operator.", "operator");

    const token = newToken("link");
    const expires_at = now + LINK_MS;
    await store.createLink({ hash: tokenHash(token), account, member, read_only, expires_at }, now);
    // A fragment is sent to no server, and so reaches no log.
    return { url: `${settings.publicUrl ?? `http://${header("Host")}`}/#token=${token}`, expires_at };
  },

  async "POST /public/v1/sign_in"({ store, now }, { body }) {
    const token = newToken("sign_in");
    const signIn = { hash: tokenHash(token), expires_at: now + SIGN_IN_MS };
    if (isToken("link", body.token) && (await store.redeemLink(tokenHash(body.token), signIn, now))) {
      return { token, expires_at: signIn.expires_at };
    }
    throw new Refusal(
      "unauthorized",
      "This link has been used, or is more than 10 minutes old. Ask for a new one.",
    );
  },

  async "POST /public/v1/sign_out"({ store, caller }) {
    if (caller.credential) await store.endSignIn(caller.credential.hash);
  },

  async "GET /public/v1/me"({ store, caller, view }) {
    const account = view.account === null ? undefined : await store.findAccount(view.account);
    return {
      kind: caller.kind as z.input<typeof Me>["kind"],
      account: view.account,
      account_name: account?.name ?? null,
      api_access: account?.api_access ?? true,
      member: caller.member ?? null,
      modules: caller.modules,
      read_only: caller.readOnly,
    };
  },
};
