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
  const wanted = new Set(patterns);
  if (wanted.has("*")) return ALL_MODULES;
  const reached = new Set(patterns.filter((pattern) => !catalog.has(pattern)).map(ownModule));
  for (const [type, module] of catalog) {
    if (patternsMatching(type).some((pattern) => wanted.has(pattern))) reached.add(module);
  }
  return [...reached];
}
