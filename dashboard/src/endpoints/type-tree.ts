import type { RawEventType } from "../../../src/client/index.ts";
import { patternsMatching } from "../../../src/rules/event-types.ts";

export interface TypeNode {
  /** An exact type, or for a branch a prefix such as `invoice.*`. */
  pattern: string;
  description?: string | null;
  children: TypeNode[];
}

/** Puts each type under its prefixes. */
export function typeTree(entries: RawEventType[]): TypeNode[] {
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
