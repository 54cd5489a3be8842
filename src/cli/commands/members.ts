import type { Member } from "../../client/index.ts";
import type { Body } from "../../client/types.ts";
import { accountOf, confirm, noun, verb, YES } from "../command.ts";
import { listVerb, report, show } from "../output.ts";
import { list } from "../values.ts";

export const members = noun("members", "manage the people in an account", [
  listVerb<Member>({
    summary: "list an account's members",
    examples: ["relay members list --account acme"],
    fetch: (call, query) => call.relay.members.list(accountOf(call), query),
    columns: [
      ["id", (member) => member.id],
      ["email", (member) => member.email, "clip"],
      ["role", (member) => member.role],
      ["modules", (member) => member.modules, "clip"],
    ],
  }),
  verb<Body<"PUT /admin/v1/accounts/{id}/members/{member}">>({
    usage: "set <id>",
    summary: "add or change a member; what is not named stays",
    examples: ["relay members set user_7 --account acme --email ops@example.com --role owner"],
    flags: {
      email: ["--email <address>", "where notices go"],
      role: ["--role <role>", "owner, admin or member"],
      modules: ["--modules <list>", "the modules that they see (at first: '*', all)", list],
    },
    run: async (call) => show(call, await call.relay.members.put(accountOf(call), call.id, call.values)),
  }),
  verb<{ yes?: boolean }>({
    usage: "remove <id>",
    summary: "remove a member, with their keys and sign-ins",
    examples: ["relay members remove user_7 --account acme --yes"],
    flags: { yes: YES },
    async run(call) {
      const account = accountOf(call);
      await confirm(call, `remove ${call.id} from ${account}, with their keys`);
      const removal = await call.relay.members.remove(account, call.id);
      report(call, removal, `Removed ${removal.id}.`, ...removal.affected_endpoints.map(lostSubscriber));
    },
  }),
]);

export function lostSubscriber(endpointId: string): string {
  return `${endpointId} has lost its subscriber, and gets nothing until someone with access edits it.`;
}
