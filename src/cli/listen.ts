import { setTimeout as sleep } from "node:timers/promises";
import { type Command, Option } from "commander";
import { patternsMatching } from "../rules/event-types.ts";
import { FORMATS, type Format } from "../wire/webhook.ts";
import { CliError } from "./cli-error.ts";
import { withExamples } from "./command.ts";
import { type ClientOptions, clientCommand, connect } from "./connection.ts";
import { type EventSource, Feed } from "./listen/feed.ts";
import { forward } from "./listen/forward.ts";
import { parsePatterns, parseSince } from "./listen/options.ts";
import { printLine, type Report } from "./listen/report.ts";
import { listenSecret } from "./listen/secret-file.ts";
import { ServerWatch } from "./listen/server-watch.ts";
import { listPatiently } from "./listen/source.ts";
import { parseTarget } from "./listen/target.ts";
import { printJson } from "./output.ts";

interface Options extends ClientOptions {
  forwardTo?: URL;
  events?: string[];
  format: Format;
  since?: (now: number) => number;
  printSecret?: boolean;
}

/** Feels immediate, and uses 2% of a key's rate limit. */
const POLL_MS = 250;

const EXAMPLES = [
  "relay listen --forward-to 3000",
  "relay listen --forward-to localhost:3000/webhooks --account acme --events 'invoice.*' --since 1h",
  "export RELAY_WEBHOOK_SECRET=$(relay listen --print-secret)",
];

export function listenCommand(): Command {
  const command = clientCommand("listen")
    .description("forward an account's events to a server on this machine, signed, with no tunnel")
    .option("--forward-to <target>", "a port, host:port/path or URL", parseTarget)
    .option("--events <patterns>", "only these types, such as 'invoice.*,user.created'", parsePatterns)
    .addOption(new Option("--format <format>", "the format to sign in").choices(FORMATS).default("standard"))
    .option("--since <time>", "begin with past events: a duration such as 10m, or an ISO time", parseSince)
    .option("--print-secret", "print the signing secret and exit")
    .action((options: Options) => (options.printSecret ? printSecret(options) : listen(options)));
  return withExamples(command, EXAMPLES);
}

async function printSecret(options: Options): Promise<void> {
  const { secret } = await open(options);
  console.log(options.json ? JSON.stringify({ secret }) : secret);
}

async function listen(options: Options): Promise<void> {
  const { forwardTo: target, events: patterns = ["*"], format, since } = options;
  if (!target) throw new CliError("Say where the events go, as in: relay listen --forward-to 3000");
  const { relay, server, account, secret } = await open(options);
  const report: Report = options.json ? printJson : printLine;
  const rest = () => sleep(POLL_MS);
  const source: EventSource = {
    now: () => server.time,
    list: (query) => listPatiently(relay, query, { report, rest }),
  };
  const feed = since ? new Feed(source, since(server.time)) : await Feed.fromNow(source);
  report({ kind: "ready", account, url: target.href, format, secret });

  for (; ; await rest()) {
    for await (const event of feed.poll()) {
      const isWanted = patternsMatching(event.type).some((pattern) => patterns.includes(pattern));
      if (isWanted && !event.cancelled_at) await forward(event, { target, format, secret, report, rest });
    }
  }
}

async function open(options: Options) {
  const server = new ServerWatch();
  const relay = await connect(options, (plain) => server.around(plain));
  const { account } = await relay.me();
  return { relay, server, account, secret: listenSecret(server.url, account) };
}
