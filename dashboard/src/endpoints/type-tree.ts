import type { EventType } from "../../../src/client/index.ts";
import { patternsMatching } from "../../../src/rules/event-types.ts";

export interface TypeNode {
  /** An exact type, or for a branch a prefix such as `invoice.*`. */
  pattern: string;
  description?: string | null;
  children: TypeNode[];
}

/** Puts each type under its prefixes. */
export function typeTree(entries: EventType[]): TypeNode[] {
  const roots: TypeNode[] = [];
  for (const { type, description } of entries) {
    let level = roots;
    for (const pattern of patternsMatching(type).filter((each) => each !== type && each !== "*")) {
      const branch = level.find((node) => node.pattern === pattern) ?? { pattern, children: [] };
      if (!level.includes(branch)) level.push(branch);
      level = branch.children;
    }
    level.push({ pattern: type, description, children: [] });
  }
  return roots;
}

/** Whether `wider` takes in everything that another pattern does. */
export function covers(wider: string, pattern: string): boolean {
  return wider !== pattern && wider.endsWith("*") && pattern.startsWith(wider.slice(0, -1));
}
