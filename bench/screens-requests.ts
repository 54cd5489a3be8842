import { Relay } from "../src/client/relay.ts";
import { DAY, HOUR } from "../src/rules/duration.ts";
import { type AccountEndpoints, BIG_ACCOUNT, COMMON_TAG, ownTag, RARE_TYPE } from "./history.ts";

export interface ScreenRequest {
  name: string;
  url: string;
  headers: Record<string, string>;
  /** For a change: how to make it, and the body that undoes it, which is sent before each run and not timed. */
  change?: { method: string; body: object; undo: object };
}

/** Each filter's values by name. An empty name leaves the filter out. */
type Choices = Record<string, Record<string, string>>;

/** Every request behind a screen, for each kind of viewer, with every combination of filters. */
export async function screenRequests(url: string, adminKey: string, big: AccountEndpoints, now: number) {
  const account = new Relay({ url, apiKey: adminKey, account: BIG_ACCOUNT });
  const operator = { authorization: `Bearer ${adminKey}` };
  const viewers = {
    "big account": { ...operator, "relay-account": BIG_ACCOUNT },
    "small account": { ...operator, "relay-account": "small-1" },
    "all accounts": operator,
    member: await memberOf(account, "invoice"),
    "member of a rare module": await memberOf(account, "audit"),
  };

  const ago = (ms: number) => new Date(now - ms).toISOString();
  const times = {
    "": {},
    "last hour": { updated_after: ago(HOUR) },
    "last week": { updated_after: ago(7 * DAY) },
    "a past day": { updated_after: ago(15 * DAY), updated_before: ago(14 * DAY) },
  };
  const statuses = {
    "": {},
    succeeded: { status: "succeeded" },
    pending: { status: "pending" },
    failed: { status: "failed" },
    "failed, not resent": { status: "failed", latest: "true" },
  };
  const types = (key: string) => ({
    "": {},
    type: { [key]: "invoice.paid" },
    "rare type": { [key]: RARE_TYPE },
    prefix: { [key]: "invoice.*" },
  });
  // Its days are the dearest to put together.
  const time_zone = "Asia/Kathmandu";
  const ranges = Object.fromEntries(["1h", "24h", "7d", "30d"].map((range) => [range, { range, time_zone }]));

  const [failed] = (await account.deliveries.list({ status: "failed", endpoint_id: big.side })).data;
  if (!failed) throw new Error("The history is too small to hold a failed delivery");

  const requests: ScreenRequest[] = [];
  for (const [viewer, headers] of Object.entries(viewers)) {
    const add = (screen: string, path: string, ...filters: Choices[]) => {
      for (const { names, query } of combinations(filters)) {
        const name = [screen, viewer, ...names].filter(Boolean).join("; ");
        requests.push({ name, headers, url: `${url}/public/v1/${path}?${new URLSearchParams(query)}` });
      }
    };
    const seesBig = viewer === "big account" || viewer === "all accounts" || viewer === "member";
    const endpoints: Choices = seesBig ? { "": {}, endpoint: { endpoint_id: big.side } } : { "": {} };
    add("deliveries", "deliveries", statuses, types("event_type"), endpoints, times);
    add("events", "events", types("type"), times);
    add("stats", "stats", ranges, endpoints);
    add("endpoints", "webhook_endpoints", {
      "": {},
      search: { search: "side" },
      troubled: { troubled: "true" },
    });
    const tags = { "own tag": { tag: ownTag(failed.event_id) }, "common tag": { tag: COMMON_TAG } };
    for (const list of ["events", "deliveries"]) add(`${list} by tag`, list, tags);
    add("search", "search", { "own tag": { q: ownTag(failed.event_id) }, "common tag": { q: COMMON_TAG } });
    if (!seesBig) continue;
    add("routing", `events/${failed.event_id}/routing`);
    add("deliveries", "deliveries", {
      "type that the endpoint never got": { endpoint_id: big.side, event_type: "order.placed" },
    });
    add("a delivery", `deliveries/${failed.id}`);
    add("its attempts", `deliveries/${failed.id}/attempts`);
    add("an event", `events/${failed.event_id}`);
    add("its deliveries", "deliveries", { "": { event_id: failed.event_id } });
  }
  const pausable = {
    endpoint: ["PATCH", `public/v1/webhook_endpoints/${big.side}`],
    account: ["PUT", `admin/v1/accounts/${BIG_ACCOUNT}`],
    service: ["PUT", "admin/v1/service"],
  } as const;
  for (const [scope, [method, path]] of Object.entries(pausable)) {
    // Resuming comes last, so that nothing is left paused.
    for (const paused of [true, false]) {
      const change = { method, body: { paused }, undo: { paused: !paused } };
      requests.push({
        name: `${paused ? "pause" : "resume"}; ${scope}`,
        headers: operator,
        url: `${url}/${path}`,
        change,
      });
    }
  }
  return requests;
}

async function memberOf(account: Relay, module: string) {
  const member = { email: `${module}@example.com`, role: "member" as const, modules: [module] };
  await account.members.put(BIG_ACCOUNT, module, member);
  const { secret } = await account.apiKeys.create({ member: module, scopes: ["webhooks:read", "*:read"] });
  return { authorization: `Bearer ${secret}` };
}

function combinations([first, ...rest]: Choices[]): { names: string[]; query: Record<string, string> }[] {
  if (!first) return [{ names: [], query: {} }];
  return Object.entries(first).flatMap(([name, values]) =>
    combinations(rest).map(({ names, query }) => ({
      names: [name, ...names],
      query: { ...values, ...query },
    })),
  );
}
