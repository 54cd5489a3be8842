import type { AuditEntry } from "../../client/index.ts";
import type { Query } from "../../client/types.ts";
import { noun } from "../command.ts";
import { listVerb } from "../output.ts";
import { textOf } from "../table.ts";

export const audit = noun("audit", "see who changed what", [
  listVerb<AuditEntry, Query<"GET /public/v1/audit_log">>({
    summary: "list the audit log, newest first",
    examples: ["relay audit list --target ep_42", "relay audit list --actor dana --action delivery.resent"],
    flags: {
      target_id: ["--target <id>", "only changes to this endpoint, key, member or other thing"],
      actor: [
        "--actor <id>",
        "only those by this staff name, member or key; or by a kind, such as support or relay",
      ],
      action: ["--action <action>", "only those of one kind, such as endpoint.updated"],
      since: ["--since <time>", "only those from this date, or time with a zone, on"],
      until: ["--until <time>", "only those up to this"],
    },
    fetch: ({ relay }, query) => relay.auditLog.list(query),
    columns: [
      ["when", (entry) => entry.created_at],
      ["actor", ({ actor }) => [actor.kind, actor.id ?? ""].join(" ").trim(), "clip"],
      ["action", (entry) => entry.action],
      ["target", (entry) => entry.target_id, "spare"],
      ["account", (entry) => entry.account, "spare"],
      ["changes", ({ changes }) => Object.entries(changes).map(changeText).join("; "), "clip"],
    ],
  }),
]);

function changeText([field, { from, to }]: [string, { from: unknown; to: unknown }]): string {
  return `${field}: ${from === null ? "" : `${textOf(from)} → `}${textOf(to)}`;
}
