import type { API_KEY_ROUTES } from "../contract/api-keys.ts";
import { type Caller, missing } from "../rules/access.ts";
import { DAY } from "../rules/duration.ts";
import { newId } from "../rules/ids.ts";
import { firstUnread, keyModules } from "../rules/modules.ts";
import { notFound, Refusal } from "../rules/refusal.ts";
import { isToken, newToken, tokenHash } from "../rules/tokens.ts";
import type { SecretTrace } from "../store/access/api-keys.ts";
import { type Context, type Handlers, ownAccount } from "./handler.ts";

const GRACE_MS = DAY;

export const apiKeyHandlers: Handlers<typeof API_KEY_ROUTES> = {
  async "POST /public/v1/api_keys"(context, { body: { member, scopes, name = null } }) {
    const { store, caller, now } = context;
    const account = ownAccount(context);
    if (caller.member && caller.member.id !== member)
      throw missing("Members create keys only for themselves.", "member");
    const secret = newToken("api_key");
    const key = await store.createApiKey(
      { id: newId("key", now), account, member, scopes, name },
      traceOf(secret),
      now,
    );
    return { ...key, secret };
  },

  "GET /public/v1/api_keys": ({ store, view, caller }, { query }) =>
    store.listApiKeys(view, confinedTo(caller), query),

  async "POST /public/v1/api_keys/{id}/rotate"(context, { params, body }) {
    const { store, caller, now } = context;
    const key = await visibleKey(context, params.id);
    const member = await store.findMember(key.account, key.member);
    if (firstUnread(caller.modules, keyModules(key.scopes, member?.modules ?? [])) !== undefined) {
      throw missing(
        "This key reads modules that you do not, so you cannot be shown its secret. You can revoke it.",
      );
    }
    const secret = newToken("api_key");
    const graceUntil = body.mode === "grace" ? now + GRACE_MS : null;
    return { ...(await store.rotateApiKey(key, traceOf(secret), graceUntil, now)), secret };
  },

  async "DELETE /public/v1/api_keys/{id}"(context, { params }) {
    const key = await visibleKey(context, params.id);
    return { id: key.id, affected_endpoints: await context.store.revokeApiKey(key) };
  },

  async "POST /hooks/github/secret-scanning"({ store, github, log, now }, { body, bytes, header }) {
    if (!github) {
      throw new Refusal(
        "resource_not_found",
        "Leak reports are off. RELAY_GITHUB_SECRET_SCANNING=true turns them on.",
      );
    }
    await github.verify(bytes, header("Github-Public-Key-Identifier"), header("Github-Public-Key-Signature"));

    const labels = [];
    for (const { token, type } of body) {
      const hash = tokenHash(token);
      const key = isToken("api_key", token) ? await store.revokeLeakedKey(hash, now) : undefined;
      if (key)
        log.warn({ account: key.account, key_id: key.id }, "Revoked an API key that GitHub found in public");
      labels.push({
        token_hash: hash,
        token_type: type,
        label: key ? "true_positive" : "false_positive",
      } as const);
    }
    return labels;
  },
};

/** A plain member sees their own keys. Owners, admins, a whole account and the operator see all. */
function confinedTo({ member }: Caller): string | undefined {
  return member?.role === "member" ? member.id : undefined;
}

async function visibleKey({ store, view, caller }: Context, id: string) {
  const key = await store.findApiKey(view, confinedTo(caller), id);
  if (!key) throw notFound("API key");
  return key;
}

function traceOf(secret: string): SecretTrace {
  return { hash: tokenHash(secret), hint: secret.slice(-4) };
}
