const SEPARATORS = /[.:/]/g;

export const EVENT_TYPE = /^[A-Za-z0-9_.:/-]{1,200}$/;

/** An exact type, a prefix that ends in a separator and `*`, or `*` alone. */
export const TYPE_PATTERN = /^(?:[A-Za-z0-9_.:/-]{1,200}|[A-Za-z0-9_.:/-]{0,199}[.:/]\*|\*)$/;

export const TEST_EVENT_TYPE = "relay.test";

/** The module of a type that the catalog does not place. */
export function ownModule(type: string): string {
  return type.split(SEPARATORS, 1)[0] ?? type;
}

/** Every pattern that subscribes to `type`, so that matching is a lookup however many endpoints there are. */
export function patternsMatching(type: string): string[] {
  const patterns = [type, "*"];
  for (const { index } of type.matchAll(SEPARATORS)) patterns.push(`${type.slice(0, index + 1)}*`);
  return patterns;
}
