import type { Command } from "commander";
import type { Service } from "../../client/index.ts";
import { CliError } from "../cli-error.ts";
import { ambiguousAccount, type Call, type Flags, verb } from "../command.ts";
import { report } from "../output.ts";
import { onlyOnce } from "../values.ts";

type Values = { endpoint?: string };

/** What a command is to pause or resume. */
interface Subject {
  name: string;
  get(): Promise<Service>;
  set(paused: boolean): Promise<Service>;
}

const flags: Flags<Values> = { endpoint: ["--endpoint <id>", "only this endpoint", onlyOnce] };

export const pause = forOneAccount(
  verb<Values>({
    usage: "pause",
    summary: "stop sending, and lose nothing: for everyone, one --account or one --endpoint",
    examples: ["relay pause", "relay pause --account acme", "relay pause --endpoint ep_42"],
    flags,
    async run(call) {
      const { name, get, set } = subjectOf(call);
      // A mistyped id would otherwise create an account, and pause that.
      await get();
      report(call, await set(true), `Paused ${name}. Its deliveries wait until it is resumed.`);
    },
  }),
);

export const resume = forOneAccount(
  verb<Values>({
    usage: "resume",
    summary: "end the pause of the service, one --account or one --endpoint",
    examples: ["relay resume", "relay resume --account acme", "relay resume --endpoint ep_42"],
    flags,
    async run(call) {
      const { name, get, set } = subjectOf(call);
      const before = await get();
      const answer = await set(false);
      report(
        call,
        answer,
        before.paused ? `Resumed ${name}.` : `There was no pause of ${name}.`,
        ...answer.pauses.map(({ scope }) => `Nothing is sent yet, because the ${scope} is still paused.`),
        ...(await narrowerPauses(call)),
      );
    },
  }),
);

/** Elsewhere the last --account wins. Here that would leave the others sending, with no word of it. */
function forOneAccount(command: Command): Command {
  command.options.find(({ long }) => long === "--account")?.argParser(onlyOnce);
  return command;
}

function subjectOf({ relay, account, isAccountImplied, values: { endpoint } }: Call<Values>): Subject {
  if (endpoint !== undefined) {
    if (/^\.{0,2}$/.test(endpoint)) throw new CliError(`--endpoint cannot be "${endpoint}".`);
    return {
      name: `the endpoint ${endpoint}`,
      get: () => relay.endpoints.get(endpoint),
      set: (paused) => relay.endpoints.update(endpoint, { paused }),
    };
  }
  if (account === undefined)
    return {
      name: "the whole service",
      get: relay.service.get,
      set: (paused) => relay.service.put({ paused }),
    };
  if (isAccountImplied) throw ambiguousAccount(account, "the whole service");
  return {
    name: `the account ${account}`,
    get: () => relay.accounts.get(account),
    set: (paused) => relay.accounts.put(account, { paused }),
  };
}

/** A resume ends only its own pause, so it says what is still paused within what it has resumed. */
async function narrowerPauses({ relay, account, values }: Call<Values>): Promise<string[]> {
  if (values.endpoint !== undefined) return [];
  const sentences: string[] = [];
  for (const kind of account === undefined
    ? (["accounts", "endpoints"] as const)
    : (["endpoints"] as const)) {
    const { data } = await relay[kind].list({ paused: true, limit: 1 });
    if (data.length > 0) sentences.push(`Some ${kind} are still paused: relay ${kind} list --paused`);
  }
  return sentences;
}
