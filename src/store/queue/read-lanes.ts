import { groupBy } from "../../runtime/collections.ts";
import type { Db, WindowRequest, WindowRow } from "../db.ts";
import { endpointIds } from "./lanes.ts";
import { readTargets, type Target } from "./targets.ts";

export interface LaneRequest extends WindowRequest {
  /** The version of the target that the node already has, if any. */
  version: number | undefined;
}

export interface LaneReading {
  window: WindowRow[];
  /** Only if it has changed. */
  target: Target | undefined;
}

/** For each request in turn, the head of the lane's queue; or undefined if the node does not own the lane. */
export async function readLanes(
  db: Db,
  node: string,
  requests: LaneRequest[],
): Promise<(LaneReading | undefined)[]> {
  // Windows come first, so that the settings are at least as new as the deliveries they will be used for.
  const rows = await db.readWindows(requests.filter((request) => request.limit > 0));
  const windows = groupBy(rows, (row) => row.endpoint_id);
  const lanes = await db.sql
    .selectFrom("lanes")
    .select(["endpoint_id", "version"])
    .where(db.oneOf("endpoint_id", endpointIds(requests)))
    .where("owner", "=", node)
    .execute();
  const versions = new Map(lanes.map((lane) => [lane.endpoint_id, lane.version]));
  const owned = requests.filter((request) => versions.has(request.endpoint_id));
  const changed = owned.filter((request) => request.version !== versions.get(request.endpoint_id));
  const targets = await readTargets(db, endpointIds(changed));

  return requests.map(({ endpoint_id: id }) =>
    versions.has(id) ? { window: windows.get(id) ?? [], target: targets.get(id) } : undefined,
  );
}
