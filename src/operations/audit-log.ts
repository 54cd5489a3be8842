import type { AUDIT_LOG_ROUTES } from "../contract/audit-log.ts";
import { type Changes, isAboutEndpoint } from "../rules/audit.ts";
import { firstUnread } from "../rules/modules.ts";
import { distinct } from "../runtime/collections.ts";
import { sightOf } from "./gate.ts";
import type { Handlers } from "./handler.ts";

export const auditLogHandlers: Handlers<typeof AUDIT_LOG_ROUTES> = {
  async "GET /public/v1/audit_log"(context, { query }) {
    const { engine, view, caller, settings, now } = context;
    const page = await engine.listAuditLog(
      { ...view, keptSince: now - settings.auditRetentionMs },
      caller,
      query,
    );
    const endpointOf = ({ action, target_id }: (typeof page.data)[number]) =>
      (isAboutEndpoint(action) && target_id) || undefined;
    const sight = await sightOf(context, distinct(page.data.flatMap((entry) => endpointOf(entry) ?? [])));
    const data = page.data.map((entry) => {
      const endpoint = endpointOf(entry);
      // It takes the modules that the endpoint had then, and those that it has now, since the URL may be the same.
      const isRestricted =
        endpoint && (sight.isRestricted(endpoint) || firstUnread(view.modules, entry.modules));
      const changes: Changes = JSON.parse(entry.changes);
      return {
        ...entry,
        actor: { kind: entry.actor_kind, id: entry.actor_id },
        // An erased account is named only to someone who has asked for it by name.
        target_id: query.target_id ?? entry.target_id,
        changes: isRestricted ? restricted(changes) : changes,
      };
    });
    return { ...page, data };
  },
};

function restricted({ url, filter, template, ...changes }: Changes): Changes {
  const originOf = (value: unknown) => (typeof value === "string" ? new URL(value).origin : null);
  if (url) changes.url = { from: originOf(url.from), to: originOf(url.to) };
  if (filter) changes.filter = { from: null, to: null };
  if (template) changes.template = { from: null, to: null };
  return changes;
}
