import { ALL_MODULES, keyModules, type Modules } from "./modules.ts";

export const WITHHOLDING_REASONS = [
  "plan_without_api",
  "member_removed",
  "key_revoked",
  "modules_missing",
] as const;

/** Why an endpoint's deliveries are closed unsent, whether or not it is enabled. */
export interface Withheld {
  reason: (typeof WITHHOLDING_REASONS)[number];
  events: "all" | "some";
  /** Those that it subscribes to and its subscriber does not read. Empty for the other reasons. */
  modules: Modules;
}

/** An endpoint's subscriber, joined to its member and its key. */
export interface SubscriberRow {
  subscriber_member: string | null;
  subscriber_key: string | null;
  /** Null if there is no such member. */
  modules: Modules | null;
  /** Null if there is no such key. */
  scopes: string[] | null;
}

/** Everything if there is no subscriber, and nothing if it is gone. */
export function subscriberReads({
  subscriber_member,
  subscriber_key,
  modules,
  scopes,
}: SubscriberRow): Modules {
  const ofMember = subscriber_member === null ? ALL_MODULES : (modules ?? []);
  return subscriber_key === null ? ofMember : keyModules(scopes ?? [], ofMember);
}

const everything = (reason: Withheld["reason"]): Withheld => ({ reason, events: "all", modules: [] });

/** Foretells what `closureFor` will say of new deliveries. `reached` is the modules of the endpoint's event types. */
export function withheldFrom(
  endpoint: SubscriberRow & { api_access: boolean },
  reached: Modules,
): Withheld | undefined {
  return endpoint.api_access ? withheldBySubscriber(endpoint, reached) : everything("plan_without_api");
}

/** The same, whatever the plan. */
export function withheldBySubscriber(endpoint: SubscriberRow, reached: Modules): Withheld | undefined {
  if (endpoint.subscriber_member !== null && !endpoint.modules) return everything("member_removed");
  if (endpoint.subscriber_key !== null && !endpoint.scopes) return everything("key_revoked");

  const read = new Set(subscriberReads(endpoint));
  const modules = read.has("*") ? [] : reached.filter((module) => !read.has(module));
  if (modules.length === 0) return undefined;
  const getsSome = reached.includes("*") ? read.size > 0 : modules.length < reached.length;
  return { reason: "modules_missing", events: getsSome ? "some" : "all", modules };
}

/** As the API shows it, where a key's member is not for everyone to know. */
export function showSubscriber({
  subscriber_key: key,
  subscriber_member: member,
}: Pick<SubscriberRow, "subscriber_key" | "subscriber_member">) {
  if (key !== null) return { type: "api_key" as const, id: key };
  return member === null ? null : { type: "member" as const, id: member };
}
