import { expect, test } from "vitest";
import { MIB } from "../../src/rules/limits.ts";
import type { Page } from "../support/api.ts";
import { databases, startRelay } from "../support/relay.ts";

test.each(databases)(
  "a page of large events ends early, and the next has the rest (%s)",
  async (database) => {
    const relay = await startRelay({ database });
    const ids: string[] = [];
    for (let count = 0; count < 18; count++)
      ids.unshift((await relay.publish({ data: "x".repeat(MIB - 2) })).id);

    const list = async (query: string) =>
      (await relay.request<Page<{ id: string }>>("GET", `/public/v1/events${query}`)).body;
    const first = await list("");
    const second = await list(`?cursor=${first.next_cursor}`);
    expect([first.data.length, first.has_more, second.has_more]).toEqual([16, true, false]);
    expect([...first.data, ...second.data].map((event) => event.id)).toEqual(ids);
  },
);
