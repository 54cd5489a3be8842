import { seesReplay } from "../rules/access.ts";
import type { Db } from "../store/db.ts";
import { type Page, pageOf } from "../store/page.ts";
import { type Replay, type ReplayFilter, readReplayPage } from "../store/replays/replays.ts";
import type { View } from "../store/view.ts";

/** No index tells who may see a replay. So a page ends after this many reads, even if it is short. */
const MOST_READS = 4;

export async function listReplays(db: Db, view: View, request: ReplayFilter): Promise<Page<Replay>> {
  const found: Replay[] = [];
  let { cursor } = request;
  for (let reads = 1; ; reads++) {
    const read = await readReplayPage(db, view, { ...request, cursor });
    found.push(...read.data.filter(({ scope }) => seesReplay(view, scope)));
    const page = pageOf(found, "id", request);
    if (page.has_more || read.next_cursor === null) return page;
    if (found.length === request.limit || reads === MOST_READS) return { ...read, data: found };
    cursor = read.next_cursor;
  }
}
