// "You never sent me order 1041", from the complaint to the answer.

import { describe, expect, test } from "vitest";
import { Relay } from "../../src/client/index.ts";
import { startAccess } from "../access/harness.ts";
import { times } from "../api/helpers.ts";
import { addEndpoint, eventIdOf } from "../delivery/harness.ts";
import { cli, refused, remote, said } from "../support/cli.ts";
import { ACCOUNT, ADMIN_KEY, databases } from "../support/relay.ts";

describe.each(databases)("on %s", (database) => {
  test("support finds the order by its tag, learns why it was not sent, and sends it", async () => {
    const server = await startAccess({ database });
    const relay = cli(remote(server));
    const { endpoint, receiver } = await addEndpoint(server, [], { event_types: ["invoice.*"] });
    const line = '{"type":"order.placed","data":1,"tags":["order:1041"]}';
    const sent = await relay(`events send --account ${ACCOUNT} --tag eu --json`, line);
    const [{ id }] = JSON.parse(sent.stdout).data;
    await relay(`endpoints update ${endpoint.id} --events *`);

    expect(await relay("find order:1041")).toMatchObject(
      said(new RegExp(`event +${id} +acme +tag .*order.placed`)),
    );
    expect(await relay(`events show ${id}`)).toMatchObject(said(/tags +order:1041, eu/));
    expect(await relay(`events routing ${id}`)).toMatchObject(
      said(new RegExp(`${endpoint.id} +- +not_subscribed`)),
    );
    await relay(`deliveries replay --endpoint ${endpoint.id} --status missed --since 1h`);
    expect((await receiver.received()).map(eventIdOf)).toEqual([id]);
    expect(await relay("deliveries list --tag order:1041")).toMatchObject(said(/dlv_.*order.placed/));

    expect(await relay("find order:1042")).toMatchObject(refused("Nothing matches"));
    const bad = await relay(
      `events send --account ${ACCOUNT} --tag eu`,
      '{"type":"a","data":1,"tags":"order:1"}',
    );
    expect(bad).toMatchObject(refused("Line 1: tags must be a list"));
  });

  test("one search finds each kind of thing, for those who may see it", async () => {
    const server = await startAccess({ database });
    const connect = (apiKey: string) => new Relay({ url: server.url, apiKey });
    const admin = connect(ADMIN_KEY).forAccount(ACCOUNT);
    await server.putAccount({ name: "Müller & Söhne" });
    const { endpoint, receiver } = await addEndpoint(server);
    await admin.endpoints.update(endpoint.id, { url: `${receiver.url}/s3cret` });
    const event = await server.publish({ tags: ["order:1041"], idempotency_key: "order:1041" });
    const keyed = await server.publish({ idempotency_key: "job 7" });
    const delivery = await server.waitForDelivery({ event_id: event.id });
    const replay = await admin.replays.create({});
    await server.putMember("ana", { role: "owner" });
    await server.putMember("bo", { modules: ["payroll"] });
    const key = await server.createKey("ana");
    const host = new URL(receiver.url).host;

    const searches = {
      "müller &": ACCOUNT,
      "order:1041": event.id,
      "“job 7”,": keyed.id,
      "invoice.*": "invoice.*",
      s3cret: endpoint.id,
      [host]: endpoint.id,
      ...Object.fromEntries([event, delivery, endpoint, replay, key].map(({ id }) => [id, id])),
    };
    async function foundBy(client: Relay) {
      const found = [];
      for (const [text, id] of Object.entries(searches)) {
        const { data } = await client.find(text);
        expect(
          data.map((it) => it.id),
          text,
        ).toEqual(data.length > 0 ? [id] : []);
        if (data.length > 0) found.push(text);
      }
      return found;
    }
    const all = Object.keys(searches);
    expect(await foundBy(connect(ADMIN_KEY))).toEqual(all);
    expect(await foundBy(connect(key.secret))).toEqual(all.slice(1, -1));
    expect(await foundBy(connect(await server.signIn({ account: "other" })))).toEqual([]);
    const member = connect(await server.signIn({ account: ACCOUNT, member: "bo" }));
    expect(await foundBy(member)).toEqual([host, endpoint.id]);
    expect((await member.find(host)).data).toMatchObject([{ summary: receiver.url }]);

    await admin.events.publishBatch(
      times(11, () => ({ account: ACCOUNT, type: "a", data: 1, tags: ["eu"] })),
    );
    expect(await admin.find("eu")).toMatchObject({
      data: { length: 10 },
      more: [{ kind: "event", matched: "tag" }],
    });
  });
});
