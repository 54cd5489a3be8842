import { accountOf, verb } from "../command.ts";
import { note, report } from "../output.ts";

export const dashboard = verb<{ member?: string; read_only?: boolean }>({
  usage: "dashboard",
  summary: "print a link that signs in to the dashboard",
  examples: ["relay dashboard", "relay dashboard --account acme --member user_7 --read-only"],
  flags: {
    member: ["--member <id>", "sign in as this member of the account"],
    read_only: ["--read-only", "a sign-in that changes nothing and reads no secret"],
  },
  async run(call) {
    const isOperator = call.account === undefined && call.values.member === undefined;
    const who = isOperator ? { operator: true } : { account: accountOf(call) };
    const link = await call.relay.dashboard.createLink({ ...who, ...call.values });
    report(call, link, link.url);
    const whom = isOperator ? "the operator" : (call.values.member ?? `the account ${call.account}`);
    if (!call.json) note(`It signs in ${whom}, once, within 10 minutes.`);
  },
});
