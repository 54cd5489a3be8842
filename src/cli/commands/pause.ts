import type { Service } from "../../client/index.ts";
import { CliError } from "../cli-error.ts";
import { type Call, type Flags, verb } from "../command.ts";
import { report } from "../output.ts";

type Values = { endpoint?: string };

const flags: Flags<Values> = { endpoint: ["--endpoint <id>", "only this endpoint"] };

export const pause = verb<Values>({
  usage: "pause",
  summary: "stop sending, and lose nothing: for everyone, one --account or one --endpoint",
  examples: ["relay pause", "relay pause --account acme", "relay pause --endpoint ep_42"],
  flags,
  async run(call) {
    const { name, answer } = await setPaused(call, true);
    report(call, answer, `Paused ${name}. Its deliveries wait until it is resumed.`);
  },
});

export const resume = verb<Values>({
  usage: "resume",
  summary: "end the pause of the service, one --account or one --endpoint",
  examples: ["relay resume", "relay resume --account acme", "relay resume --endpoint ep_42"],
  flags,
  async run(call) {
    const { name, answer } = await setPaused(call, false);
    const others = answer.pauses.map(
      ({ scope }) => `Nothing is sent yet, because the ${scope} is still paused.`,
    );
    report(call, answer, `Resumed ${name}.`, ...others);
  },
});

async function setPaused(
  { relay, account, isAccountImplied, values: { endpoint } }: Call<Values>,
  paused: boolean,
): Promise<{ name: string; answer: Service }> {
  if (endpoint !== undefined) {
    if (/^\.{0,2}$/.test(endpoint)) throw new CliError(`--endpoint cannot be "${endpoint}".`);
    return { name: `the endpoint ${endpoint}`, answer: await relay.endpoints.update(endpoint, { paused }) };
  }
  if (account === undefined)
    return { name: "the whole service", answer: await relay.service.put({ paused }) };
  if (isAccountImplied)
    throw new CliError(
      `RELAY_ACCOUNT is set. Add --account ${account} for that account, or unset it for the whole service.`,
    );
  // A mistyped id would otherwise create an account, and pause that.
  await relay.accounts.get(account);
  return { name: `the account ${account}`, answer: await relay.accounts.put(account, { paused }) };
}
