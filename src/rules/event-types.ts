const SEPARATORS = /[.:/]/g;

const CHARACTER = "[A-Za-z0-9_.:/\\[\\]-]";

/** `relay.publish()` applies the same pattern. */
export const EVENT_TYPE = new RegExp(`^${CHARACTER}{1,200}$`);

export const EVENT_TYPE_RULE = "1-200 of A-Z a-z 0-9 _ . : / [ ] -";

/** An exact type, a prefix that ends in a separator and `*`, or `*` alone. */
export const TYPE_PATTERN = new RegExp(`^(?:${CHARACTER}{1,200}|${CHARACTER}{0,199}[.:/]\\*|\\*)$`);

/** A module is spelt like a type. */
export const SCOPE = new RegExp(`^(?:webhooks:write|(?:\\*|${CHARACTER}{1,200}):read)$`);

export const TEST_EVENT_TYPE = "relay.test";

/** The module of a type that the catalog does not place. */
export function ownModule(type: string): string {
  return type.split(SEPARATORS, 1)[0] ?? type;
}

/** What the types of a pattern such as `invoice.*` start with. Undefined for an exact type. */
export function prefixOf(pattern: string): string | undefined {
  return pattern.endsWith("*") ? pattern.slice(0, -1) : undefined;
}

/** Whether a pattern takes in a type, or everything that another pattern does. */
export function takesIn(pattern: string, type: string): boolean {
  const prefix = prefixOf(pattern);
  return prefix === undefined ? pattern === type : type.startsWith(prefix);
}

/** Every pattern that subscribes to `type`, so that matching is a lookup however many endpoints there are. */
export function patternsMatching(type: string): string[] {
  const patterns = [type, "*"];
  for (const { index } of type.matchAll(SEPARATORS)) patterns.push(`${type.slice(0, index + 1)}*`);
  return patterns;
}
