import { ownModule, patternsMatching } from "./event-types.ts";

/** Module names, where `*` stands for all of them. */
export type Modules = readonly string[];

export const ALL_MODULES: Modules = ["*"];

export function reads(modules: Modules, module: string): boolean {
  return modules.includes("*") || modules.includes(module);
}

/** The first of `needed` that `modules` does not read. Needing `*` takes having `*`. */
export function firstUnread(modules: Modules, needed: Modules): string | undefined {
  return needed.find((module) => !reads(modules, module));
}

/** A key reads what both its scopes and its member allow. */
export function keyModules(scopes: readonly string[], memberModules: Modules): Modules {
  const scoped = scopes
    .filter((scope) => !isWebhooksScope(scope))
    .map((scope) => scope.slice(0, -":read".length));
  return scoped.includes("*") ? memberModules : scoped.filter((module) => reads(memberModules, module));
}

/** These two are never module scopes, so only `*:read` reads a module that is itself named `webhooks`. */
export function isWebhooksScope(scope: string): boolean {
  return scope === "webhooks:read" || scope === "webhooks:write";
}

/** The modules that a subscription to these patterns reaches. The catalog gives types their modules. */
export function modulesReached(patterns: readonly string[], catalog: ReadonlyMap<string, string>): Modules {
  return reachIn(catalog)(patterns);
}

/** `modulesReached` for many endpoints: it goes through the catalog once. */
export function reachIn(catalog: ReadonlyMap<string, string>): (patterns: readonly string[]) => Modules {
  const catalogued = new Map<string, Set<string>>();
  for (const [type, module] of catalog) {
    for (const pattern of patternsMatching(type))
      catalogued.set(pattern, (catalogued.get(pattern) ?? new Set<string>()).add(module));
  }
  return (patterns) => {
    if (patterns.includes("*")) return ALL_MODULES;
    const own = patterns.filter((pattern) => !catalog.has(pattern)).map(ownModule);
    return [...new Set([...own, ...patterns.flatMap((pattern) => [...(catalogued.get(pattern) ?? [])])])];
  };
}
