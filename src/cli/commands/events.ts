import { InvalidArgumentError } from "commander";
import type { Event, RawJson } from "../../client/index.ts";
import type { Query } from "../../client/types.ts";
import { noun, verb } from "../command.ts";
import { listVerb, note, printJson, show } from "../output.ts";
import { ago } from "../table.ts";
import { json } from "../values.ts";

export interface SendValues {
  data?: RawJson;
  file?: string;
  array?: string;
  run?: string;
  idempotency_key?: string;
}

export const events = noun("events", "publish events, and look them up", [
  verb<SendValues>({
    usage: "send [type]",
    summary: "publish from --data, a JSON or JSON Lines file, or standard input",
    examples: [
      `relay events send invoice.paid --account acme --data '{"amount":4200}'`,
      "# With a type, each value is an event's data:",
      "relay events send invoice.paid --account acme --file invoices.jsonl",
      "# Without, each is {type, data, account?, idempotency_key?}:",
      "relay events send < events.jsonl",
    ],
    flags: {
      data: ["-d, --data <json>", "the JSON itself", inlineJson],
      file: ["-f, --file <path>", "a file to read; after a failure, sending it again finishes the rest"],
      array: ["--array <each|whole>", "with a type: an array is an event for each element, or one event"],
      run: ["--run <name>", "send each event at most once under this name, from any machine"],
      idempotency_key: ["--idempotency-key <key>", "for a single event: publish it at most once"],
    },
    // Checking events needs their schema, which the other commands should not wait for.
    run: async (call) => (await import("../events/send.ts")).send(call),
  }),
  listVerb<Event, Query<"GET /public/v1/events">>({
    summary: "list events, newest first",
    examples: ["relay events list --type invoice.paid"],
    flags: { type: ["--type <type>", "only those of this type, or of a prefix such as 'invoice.*'"] },
    fetch: ({ relay }, query) => relay.events.list(query),
    exact: true,
    columns: [
      ["id", (event) => event.id],
      ["account", (event) => event.account, "spare"],
      ["type", (event) => event.type, "clip"],
      ["created", (event) => ago(event.created_at), "spare"],
      ["data", (event) => previewOf(event.data), "clip"],
    ],
  }),
  verb({
    usage: "show <id>",
    summary: "show an event, with its data as it was published",
    examples: ["relay events show evt_7Kd2"],
    async run(call) {
      const { data, ...event } = await call.relay.events.get(call.id);
      show(call, { ...event, data }, true);
    },
  }),
  verb({
    usage: "rejected [id]",
    summary:
      "print events from relay.publish() that were rejected, oldest first, in the form that send reads",
    examples: [
      "relay events rejected > rejected.jsonl",
      "relay events rejected evt_7Kd2 | relay events send",
    ],
    async run({ relay, id, account, json }) {
      const events = id
        ? [await relay.rejectedEvents.get(id)]
        : await relay.rejectedEvents.list({ account }).all();
      if (json) return printJson({ data: events.reverse() }, true);
      if (events.length === 0) note("None found.");
      for (const { id, account, type, data, idempotency_key, reason, detail } of events.reverse()) {
        note(`${id}: ${detail}`);
        // With a key, sending the same output twice publishes once. One that conflicted is another event's.
        const key = reason === "idempotency_conflict" ? id : (idempotency_key ?? id);
        printJson({ account, type, idempotency_key: key, data }, true);
      }
    },
  }),
]);

/** Users of curl will try `--data @file`. */
function inlineJson(text: string): RawJson {
  if (text.startsWith("@")) throw new InvalidArgumentError("To read a file, use --file.");
  return json(text);
}

/** Data can be a megabyte, and a row is one line. */
function previewOf({ text }: RawJson): string {
  return text.replace(/\s*[\r\n]\s*/g, " ").replace(/^(.{120}).+/su, "$1…");
}
