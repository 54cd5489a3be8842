// One search over everything that the caller may see. Each part is a read that another route makes too.

import type * as z from "zod";
import type { Finding, SEARCH_ROUTES } from "../contract/search.ts";
import { keysConfinedTo, may, seesReplay } from "../rules/access.ts";
import { TYPE_PATTERN } from "../rules/event-types.ts";
import { prefixOfId, withoutQuotes } from "../rules/id-form.ts";
import { idsOf } from "../runtime/collections.ts";
import type { Page } from "../store/page.ts";
import { sightOf } from "./gate.ts";
import type { Context, Handlers } from "./handler.ts";

/** Of each kind of finding. */
const limit = 10;

type Found = z.input<typeof Finding>;
type Way = Pick<Found, "kind" | "matched">;
type Row = { id: string; account: string | null; created_at: number | null };

export const searchHandlers: Handlers<typeof SEARCH_ROUTES> = {
  async "GET /public/v1/search"(context, { query }) {
    // A tag may really have quotes, so the text is first tried as it is.
    const bare = withoutQuotes(query.q);
    const found = await search(context, query.q);
    return found.data.length > 0 || bare === query.q || bare === "" ? found : search(context, bare);
  },
};

async function search(context: Context, text: string) {
  const { engine, view, caller } = context;
  const data: Found[] = [];
  const more: Way[] = [];
  function add<Each extends Row>(
    way: Way,
    page: Pick<Page<Each>, "data" | "has_more">,
    summaryOf: (row: Each) => string,
  ) {
    for (const row of page.data) {
      const { id, account, created_at } = row;
      data.push({ ...way, id, account, created_at, summary: summaryOf(row) });
    }
    if (page.has_more) more.push(way);
  }
  const one = <Each>(row: Each | undefined) => ({ data: row ? [row] : [], has_more: false });
  const byId = (kind: Way["kind"]): Way => ({ kind, matched: "id" });
  const typeOf = ({ type }: { type: string }) => type;
  const rejection = ({ type, detail }: { type: string; detail: string }) => `${type}: ${detail}`;
  const prefix = prefixOfId(text);
  const isOperator = may(caller, "operator");

  if (prefix === "evt") add(byId("event"), one(await engine.findEvent(view, text)), typeOf);
  if (prefix === "evt" && isOperator)
    add(byId("rejected_event"), one(await engine.findRejectedEvent(view, text)), rejection);
  if (prefix === "dlv")
    add(
      byId("delivery"),
      one(await engine.findDelivery(view, text)),
      (it) => `${it.event_type}, ${it.status}`,
    );
  if (prefix === "rpl") {
    const replay = await engine.findReplay(view, text);
    add(
      byId("replay"),
      one(replay && seesReplay(caller, replay.scope) ? replay : undefined),
      (it) => it.state,
    );
  }
  if (prefix === "key" && may(caller, "api_keys"))
    add(
      byId("api_key"),
      one(await engine.findApiKey(view, keysConfinedTo(caller), text)),
      (it) => it.name ?? it.member,
    );

  for (const matched of ["tag", "idempotency_key"] as const)
    add({ kind: "event", matched }, await engine.listEvents(view, { [matched]: text, limit }), typeOf);
  if (isOperator) {
    add(
      { kind: "rejected_event", matched: "tag" },
      await engine.listRejectedEvents(view, { tag: text, limit }),
      rejection,
    );
    // The whole name first, or ten newer ones that only have it in theirs would hide it.
    for (const whole of [true, false]) {
      const page = await engine.listAccounts({ search: text, whole, limit });
      const accounts = page.data.map((account) => ({ ...account, account: account.id }));
      add(
        { kind: "account", matched: "text" },
        { data: accounts, has_more: page.has_more && !whole },
        (it) => it.name ?? it.id,
      );
    }
  }

  const endpoints = await engine.listEndpoints(view, { search: text, limit });
  const sight = await sightOf(context, idsOf(endpoints.data));
  add(
    { kind: "endpoint", matched: prefix === "ep" ? "id" : "text" },
    endpoints,
    (it) => sight.url(it.id, it.url) || "Poll endpoint",
  );

  if (TYPE_PATTERN.test(text) && (await engine.listEvents(view, { type: text, limit: 1 })).data.length > 0)
    add(
      { kind: "event_type", matched: "text" },
      one({ id: text, account: null, created_at: null }),
      () => text,
    );

  // One thing can be found in two ways.
  return {
    data: data.filter(
      (it, index) => data.findIndex(({ kind, id }) => kind === it.kind && id === it.id) === index,
    ),
    more,
    q: text,
  };
}
