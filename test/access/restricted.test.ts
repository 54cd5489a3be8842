import { expect, test } from "vitest";
import { DELIVERIES, ENDPOINTS } from "../api/helpers.ts";
import { startReceiver } from "../support/receiver.ts";
import { databases } from "../support/relay.ts";
import { CATALOG, startAccess } from "./harness.ts";

test.each(databases)(
  "a caller who lacks one of an endpoint's modules sees only its origin, anywhere, on %s",
  async (database) => {
    const relay = await startAccess({ database });
    const { url: origin } = await startReceiver(({ path }) => ({ status: 200, body: `Got ${path}` }));
    await relay.putMember("ana", { modules: ["invoice"] });
    await relay.ok("PUT", `${CATALOG}/invoice.salary.paid`, { body: { module: "payroll" } });
    const hidden = { url: `${origin}/hidden-path?token=hidden-query`, filter: { hidden: { exists: false } } };
    const restricted = [];
    for (const event_types of [["payroll.run"], ["invoice.paid", "payroll.run"], ["invoice.*"], ["*"]])
      restricted.push(
        await relay.createEndpoint({ ...hidden, event_types, external_id: event_types.join() }),
      );
    const open = { url: `${origin}/open?a=1`, filter: { amount: 4200 } };
    const own = await relay.createEndpoint({ ...open, event_types: ["invoice.paid"] });
    const event = await relay.publish();
    const deliveries = [];
    for (const { id } of [...restricted.slice(1), own])
      deliveries.push(
        await relay.waitForDelivery({ event_id: event.id, endpoint_id: id, status: "succeeded" }),
      );

    const masked = { url: origin, filter: null, restricted: true };
    for (const key of [
      (await relay.createKey("ana")).secret,
      await relay.signIn({ account: "acme", member: "ana" }),
    ]) {
      const get = (path: string) =>
        relay.ok<{ data: object[]; endpoints: { url: string }[] }>("GET", path, { key });
      expect((await get(ENDPOINTS)).data).toMatchObject([
        { ...open, restricted: false },
        ...restricted.map(() => masked),
      ]);
      for (const { id } of restricted) expect(await get(`${ENDPOINTS}/${id}`)).toMatchObject(masked);
      const again = { url: origin, event_types: ["invoice.paid"], external_id: "payroll.run" };
      expect(await relay.subscribe(key, again)).toMatchObject({ ...masked, id: restricted[0]?.id });

      const urls = [origin, origin, origin, open.url];
      const attempts = await Promise.all(deliveries.map(({ id }) => get(`${DELIVERIES}/${id}/attempts`)));
      expect(attempts.flatMap(({ data }) => data)).toMatchObject(urls.map((url) => ({ url })));
      const logs = [
        await get(DELIVERIES),
        ...(await Promise.all(deliveries.map(({ id }) => get(`${DELIVERIES}/${id}`)))),
      ];
      const shown = JSON.stringify([logs, attempts]);
      expect([shown.match(/hidden/g), shown.match(/Got \/open/g)?.length]).toEqual([null, 3]);
      expect((await get("/public/v1/stats")).endpoints.map(({ url }) => url)).toEqual(urls);
    }
    expect(await relay.endpoint(String(restricted[0]?.id))).toMatchObject({ ...hidden, restricted: false });
  },
);
