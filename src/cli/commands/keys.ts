import type { ApiKey } from "../../client/index.ts";
import type { Body } from "../../client/types.ts";
import { confirm, noun, verb, YES } from "../command.ts";
import { listVerb, note, report, show } from "../output.ts";
import { list } from "../values.ts";
import { lostSubscriber } from "./members.ts";

const SHOWN_ONCE = "Copy the secret now: it is shown only once.";

export const keys = noun("keys", "manage customers' API keys", [
  verb<Body<"POST /public/v1/api_keys">>({
    usage: "create",
    summary: "create a key for a member, and print its secret",
    examples: ["relay keys create --account acme --member user_7 --scopes 'webhooks:write,*:read'"],
    flags: {
      member: ["--member <id>", "whose key it is"],
      scopes: ["--scopes <list>", "webhooks:read, webhooks:write, <module>:read or '*:read'", list],
      name: ["--name <text>", "its name for people"],
    },
    async run(call) {
      show(call, await call.relay.apiKeys.create(call.values));
      if (!call.json) note(SHOWN_ONCE);
    },
  }),
  listVerb<ApiKey, { search?: string }>({
    summary: "list keys, newest first",
    examples: ["relay keys list --account acme"],
    flags: {
      search: ["--search <text>", "part of the id, name or member, or the secret's last four characters"],
    },
    fetch: ({ relay }, query) => relay.apiKeys.list(query),
    columns: [
      ["id", (key) => key.id],
      ["account", (key) => key.account, "spare"],
      ["member", (key) => key.member, "clip"],
      ["name", (key) => key.name, "clip"],
      ["scopes", (key) => key.scopes, "clip"],
      ["ends in", (key) => key.hint, "spare"],
    ],
  }),
  verb<{ stopNow?: boolean; yes?: boolean }>({
    usage: "rotate <id>",
    summary: "give a key a new secret; the old one works for 24 hours",
    examples: ["relay keys rotate key_5Tz", "relay keys rotate key_5Tz --stop-now --yes"],
    flags: {
      stopNow: ["--stop-now", "after a leak: end the old secret now, and disable the key's endpoints"],
      yes: YES,
    },
    async run(call) {
      const { stopNow } = call.values;
      if (stopNow) await confirm(call, `end the old secret of ${call.id} now, and disable its endpoints`);
      show(call, await call.relay.apiKeys.rotate(call.id, { mode: stopNow ? "stop_now" : "grace" }));
      if (!call.json) note(SHOWN_ONCE);
    },
  }),
  verb<{ yes?: boolean }>({
    usage: "revoke <id>",
    summary: "revoke a key",
    examples: ["relay keys revoke key_5Tz --yes"],
    flags: { yes: YES },
    async run(call) {
      await confirm(call, `revoke ${call.id} for good`);
      const removal = await call.relay.apiKeys.revoke(call.id);
      report(call, removal, `Revoked ${removal.id}.`, ...removal.affected_endpoints.map(lostSubscriber));
    },
  }),
]);
