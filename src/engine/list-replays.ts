import { seesReplay } from "../rules/access.ts";
import type { Db } from "../store/db.ts";
import { type Page, type PageRequest, pageOf } from "../store/page.ts";
import { type Replay, readReplayPage } from "../store/replays/replays.ts";
import type { View } from "../store/view.ts";

/** No index tells who may see a replay, or which are dry runs. So a page ends after this many reads, even if short. */
const MOST_READS = 4;
const REPLAYS_PER_READ = 250;

export async function listReplays(
  db: Db,
  view: View,
  request: PageRequest & { dry_run?: boolean },
): Promise<Page<Replay>> {
  const isWanted = ({ scope }: Replay) =>
    seesReplay(view, scope) && scope.dry_run === (request.dry_run ?? scope.dry_run);
  const found: Replay[] = [];
  let { cursor } = request;
  for (let reads = 1; ; reads++) {
    const read = await readReplayPage(db, view, { limit: REPLAYS_PER_READ, cursor });
    found.push(...read.data.filter(isWanted));
    const page = pageOf(found, "id", request);
    if (page.has_more || read.next_cursor === null) return page;
    if (reads === MOST_READS) return { ...read, data: found };
    cursor = read.next_cursor;
  }
}
