import type { Attempt, Delivery } from "../../client/index.ts";
import type { Query } from "../../client/types.ts";
import { CliError } from "../cli-error.ts";
import { type Call, type Flags, noun, verb } from "../command.ts";
import { listVerb, note, print, printJson, report, show } from "../output.ts";
import { ago, type Column, tableLines, textOf, tinted } from "../table.ts";
import { colour } from "../terminal.ts";
import { onlyOnce } from "../values.ts";
import { watchDeliveries } from "./delivery-changes.ts";
import { replayVerb } from "./replay.ts";
import { wasOnTheWire } from "./take-back.ts";

type Filters = Query<"GET /public/v1/deliveries">;

const FILTERS: Flags<Filters> = {
  status: ["--status <status>", "pending, succeeded or failed"],
  endpoint_id: ["--endpoint <id>", "only those to this endpoint"],
  event_id: ["--event <id>", "only those of this event"],
  tag: ["--tag <tag>", "only those of events with this tag", onlyOnce],
  event_type: ["--type <type>", "only those of this event type, or of a prefix such as 'invoice.*'"],
};

const ATTEMPT_COLUMNS: Column<Attempt>[] = [
  ["attempt", (attempt) => attempt.number],
  ["started", (attempt) => attempt.started_at],
  ["result", resultOf],
  ["ms", (attempt) => attempt.duration_ms],
  ["response", (attempt) => attempt.error_detail ?? attempt.response_body, "clip"],
];

export const deliveries = noun("deliveries", "see what was sent, and send it again", [
  listVerb<Delivery, Filters>({
    summary: "list deliveries, newest first",
    examples: [
      "relay deliveries list --status failed --latest",
      "relay deliveries list --endpoint ep_42 --all --json",
    ],
    flags: { ...FILTERS, latest: ["--latest", "only those not resent or cancelled"] },
    check: checkEndpoint,
    fetch: ({ relay }, query) => relay.deliveries.list(query),
    columns: [
      ["id", (delivery) => delivery.id],
      ["status", (delivery) => delivery.status],
      ["type", (delivery) => delivery.event_type, "clip"],
      ["result", resultOf],
      ["updated", (delivery) => ago(delivery.updated_at), "spare"],
      ["attempts", (delivery) => delivery.attempts, "spare"],
      ["account", (delivery) => delivery.account, "spare"],
      ["endpoint", (delivery) => delivery.endpoint_id, "spare"],
      ["next", (delivery) => ago(delivery.next_attempt_at), "spare"],
    ],
  }),
  verb({
    usage: "show <id>",
    summary: "show a delivery and its attempts",
    examples: ["relay deliveries show dlv_8Hc1Rm"],
    async run({ relay, id, json }) {
      const delivery = await relay.deliveries.get(id);
      const attempts = await relay.deliveries.attempts(id).all();
      if (json) return printJson({ ...delivery, attempt_log: attempts });
      show({}, delivery);
      if (attempts.length > 0) print(["", ...tableLines(ATTEMPT_COLUMNS, attempts)].join("\n"));
    },
  }),
  verb<Filters>({
    usage: "tail",
    summary: "print deliveries as they change, until Ctrl-C",
    examples: ["relay deliveries tail", "relay deliveries tail --status failed --json"],
    flags: FILTERS,
    async run(call) {
      const { relay, values, json } = call;
      await checkEndpoint(call);
      const changes = await watchDeliveries(relay, values);
      note("Watching deliveries. Ctrl-C stops.");
      for await (const delivery of changes) json ? printJson(delivery) : print(tailLine(delivery));
    },
  }),
  replayVerb,
  verb({
    usage: "cancel <id>",
    summary: "close a pending delivery, so that it is not tried again",
    examples: ["relay deliveries cancel dlv_8Hc1Rm"],
    async run(call) {
      const delivery = await call.relay.deliveries.cancel(call.id);
      report(
        call,
        delivery,
        `Cancelled ${delivery.id}.`,
        ...(delivery.on_the_wire ? [wasOnTheWire(delivery.id)] : []),
      );
    },
  }),
]);

/** The API lists nothing for an unknown endpoint, so a typo would pass for "no failures". */
async function checkEndpoint({ relay, values: { endpoint_id } }: Call<Filters>): Promise<void> {
  if (endpoint_id === undefined) return;
  if (/^\.{0,2}$/.test(endpoint_id)) throw new CliError(`--endpoint cannot be "${endpoint_id}".`);
  await relay.endpoints.get(endpoint_id);
}

function resultOf({ error, response_status_code }: Delivery | Attempt) {
  return error ?? response_status_code;
}

function tailLine(delivery: Delivery): string {
  const { id, status, event_type, updated_at, attempts, next_attempt_at } = delivery;
  return [
    colour("dim", new Date(updated_at).toTimeString().slice(0, 8)),
    textOf(id),
    tinted("status", textOf(status).padEnd("succeeded".length)),
    textOf(resultOf(delivery)).padEnd(3),
    textOf(event_type),
    ...(attempts > 0 && next_attempt_at ? [colour("dim", `retry ${ago(next_attempt_at)}`)] : []),
  ].join("  ");
}
