/** Moving a lane pauses it for a moment, so small differences are left alone. */
const TOLERANCE = 1.2;

/** How many lanes a node should pass on, and to whom. `loads` has the lane count of each node that takes lanes. */
export function surplusOf(
  node: string,
  loads: ReadonlyMap<string, number>,
): { to: string; count: number } | undefined {
  const own = loads.get(node) ?? 0;
  const share = [...loads.values()].reduce((sum, load) => sum + load, 0) / loads.size;
  const [lightest] = [...loads].sort(([, a], [, b]) => a - b);
  if (!lightest) return undefined;
  const [to, least] = lightest;
  if (own <= least * TOLERANCE + 1) return undefined;
  const count = Math.min(own - Math.floor(share), Math.ceil(share) - least, Math.floor((own - least) / 2));
  return count > 0 ? { to, count } : undefined;
}
