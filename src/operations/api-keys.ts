import type { API_KEY_ROUTES } from "../contract/api-keys.ts";
import type { SecretTrace } from "../engine/api-keys.ts";
import { checkMayHoldKey, checkMayMakeKeyFor, keysConfinedTo } from "../rules/access.ts";
import { DAY } from "../rules/duration.ts";
import { newId } from "../rules/ids.ts";
import { keyModules } from "../rules/modules.ts";
import { notFound } from "../rules/refusal.ts";
import { newToken, tokenHash } from "../rules/tokens.ts";
import { slicesOf } from "../runtime/collections.ts";
import { type Context, type Handlers, ownAccount } from "./handler.ts";
import { once } from "./once.ts";

const GRACE_MS = DAY;

/** A report can name tens of thousands, and other requests get their turn between lookups. */
const LEAKS_PER_LOOKUP = 1000;

export const apiKeyHandlers: Handlers<typeof API_KEY_ROUTES> = {
  async "POST /public/v1/api_keys"(context, input) {
    const { caller, now } = context;
    const { member, scopes, name = null } = input.body;
    const account = ownAccount(context);
    checkMayMakeKeyFor(caller, member);
    const { result, kept } = await once(context, input, "createApiKey", async () => {
      const secret = newToken("api_key");
      const key = { id: newId("key", now), account, member, scopes, name };
      return { account, args: [key, traceOf(secret), now], kept: { id: key.id, secret } };
    });
    return { ...(result.record ?? (await visibleKey(context, kept.id))), ...kept };
  },

  "GET /public/v1/api_keys": ({ engine, view, caller }, { query }) =>
    engine.listApiKeys(view, keysConfinedTo(caller), query),

  async "POST /public/v1/api_keys/{id}/rotate"(context, input) {
    const { engine, caller, now } = context;
    const key = await visibleKey(context, input.params.id);
    const member = await engine.findMember(key.account, key.member);
    checkMayHoldKey(caller, keyModules(key.scopes, member?.modules ?? []));
    const { result, kept } = await once(context, input, "rotateApiKey", async () => {
      const secret = newToken("api_key");
      const graceUntil = input.body.mode === "grace" ? now + GRACE_MS : null;
      return { account: key.account, args: [key, traceOf(secret), graceUntil, now], kept: { secret } };
    });
    const rotated = result.record ?? (await visibleKey(context, key.id));
    return { ...rotated, ...kept, affected_endpoints: result.stopped };
  },

  async "DELETE /public/v1/api_keys/{id}"(context, input) {
    const { result } = await once(context, input, "revokeApiKey", async () => {
      const key = await visibleKey(context, input.params.id);
      return { account: key.account, args: [key], kept: null };
    });
    return { id: input.params.id, affected_endpoints: result };
  },

  async "POST /hooks/github/secret-scanning"({ engine, log, now }, { body }) {
    const labels = [];
    for (const slice of slicesOf(body, LEAKS_PER_LOOKUP)) {
      const leaks = slice.map(({ token, type }) => ({ token_hash: tokenHash(token), token_type: type }));
      const real = new Set(await engine.knownSecrets(leaks.map((leak) => leak.token_hash)));
      for (const hash of real) {
        const key = await engine.revokeLeakedKey(hash, now);
        if (key)
          log.warn(
            { account: key.account, key_id: key.id },
            "Revoked an API key that GitHub found in public",
          );
      }
      for (const leak of leaks)
        labels.push({
          ...leak,
          label: real.has(leak.token_hash) ? "true_positive" : "false_positive",
        } as const);
    }
    return labels;
  },
};

async function visibleKey({ engine, view, caller }: Context, id: string) {
  const key = await engine.findApiKey(view, keysConfinedTo(caller), id);
  if (!key) throw notFound("API key");
  return key;
}

function traceOf(secret: string): SecretTrace {
  return { hash: tokenHash(secret), hint: secret.slice(-4) };
}
