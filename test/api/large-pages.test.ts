import { expect, test } from "vitest";
import { LIMITS } from "../../src/rules/limits.ts";
import { ACCOUNTS, type AccessRelay, CATALOG, KEYS, startAccess } from "../access/harness.ts";
import { databases } from "../support/relay.ts";
import { allPages, ENDPOINTS, EVENTS, times, UNUSED_URL } from "./helpers.ts";

/** About 200 KB, which is the most that such a list can be. */
const names = (suffix = "") => times(1000, (index) => `${index}`.padEnd(200, "x") + suffix);
const TEXT = "é".repeat(100_000);

/** Each list of large things, and how to add one to it. */
const LISTS: Record<string, (relay: AccessRelay, index: number) => Promise<object>> = {
  [`${ACCOUNTS}/acme/members`]: (relay, index) => relay.putMember(`m${index}`, { modules: names() }),
  [KEYS]: (relay) => relay.createKey("m0", names(":read")),
  [EVENTS]: (relay) => relay.publish({ data: TEXT }),
  [ENDPOINTS]: (relay) => relay.createEndpoint({ url: UNUSED_URL, event_types: names() }),
  "/public/v1/event_types": (relay, index) =>
    relay.ok("PUT", `${CATALOG}/t${index}`, { body: { example: TEXT } }),
};

const idOf = (item: { id?: string; type?: string }) => item.id ?? item.type;

test.each(databases)("a page of large items ends early, and the next has the rest (%s)", async (database) => {
  const relay = await startAccess({ database });
  for (const [path, add] of Object.entries(LISTS)) {
    const ids = [];
    for (let index = 0; index < 12; index++) ids.unshift(idOf(await add(relay, index)));
    const pages = await allPages<object>(relay, path, 250);
    expect(
      pages.map(({ data }) => data.length),
      path,
    ).toEqual([10, 2]);
    expect(Buffer.byteLength(JSON.stringify(pages[0]))).toBeLessThan(LIMITS.pageBytes);
    expect(pages.flatMap(({ data }) => data.map(idOf))).toEqual(ids);
  }
});
