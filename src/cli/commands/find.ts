import type { Finding } from "../../client/index.ts";
import { CliError } from "../cli-error.ts";
import { verb } from "../command.ts";
import { note, print, printJson } from "../output.ts";
import { ago, type Column, tableLines } from "../table.ts";
import { shellWord } from "../terminal.ts";

const COLUMNS: Column<Finding>[] = [
  ["kind", (it) => it.kind],
  ["id", (it) => it.id],
  ["account", (it) => it.account, "clip"],
  ["matched", (it) => it.matched, "spare"],
  ["created", (it) => ago(it.created_at), "spare"],
  ["summary", (it) => it.summary, "clip"],
];

/** The commands that list all of a kind of finding, if followed by the text. */
const LISTS: Record<string, string> = {
  "event tag": "relay events list --tag",
  "event idempotency_key": "relay events list --idempotency-key",
  "account text": "relay accounts list --search",
  "endpoint text": "relay endpoints list --search",
};

export const find = verb({
  usage: "find <text...>",
  summary:
    "find things by any id, tag, idempotency key, account name or endpoint host; exits 1 if there is none",
  examples: ["relay find order:1041", "relay find hooks.example.com", "relay find Acme Inc"],
  async run({ relay, args, json }) {
    const text = args.join(" ");
    const found = await relay.find(text);
    if (json) printJson(found);
    if (found.data.length === 0)
      throw new CliError(`Nothing matches "${text}". A tag or key must be whole, and in its own case.`);
    if (json) return;
    for (const line of tableLines(COLUMNS, found.data)) print(line);
    for (const { kind, matched } of found.more) {
      const list = LISTS[`${kind} ${matched}`];
      if (list) note(`There are more: ${list} ${shellWord(found.q)}`);
    }
  },
});
