// "Stop sending, and lose nothing."

import { describe, expect, test } from "vitest";
import type { Relay } from "../../src/client/index.ts";
import { DAY, HOUR, SECOND } from "../../src/rules/duration.ts";
import { startAccess } from "../access/harness.ts";
import {
  addEndpoint,
  firstAttempt,
  iso,
  lanesAreReleased,
  nextAttempt,
  publishMany,
  putProfile,
  setUp,
} from "../delivery/harness.ts";
import { count, emptied } from "../durability/rows.ts";
import { engineInsteadOf } from "../isolation/harness.ts";
import { createPostgres } from "../nodes/harness.ts";
import {
  newMail,
  RECIPIENTS,
  recipientsOf,
  setUp as setUpMail,
  subscribe,
  whileTimePasses,
} from "../notices/harness.ts";
import { cli, refused, remote, said } from "../support/cli.ts";
import { ACCOUNT, databases, startRelay } from "../support/relay.ts";
import { waitFor } from "../support/wait.ts";
import { connect, dataAt, letRoundsPass } from "./harness.ts";

const SCOPES = ["endpoint", "account", "service"] as const;
type Scope = (typeof SCOPES)[number];

function setPaused(client: Relay, scope: Scope, endpointId: string, paused: boolean) {
  if (scope === "endpoint") return client.endpoints.update(endpointId, { paused });
  return scope === "account" ? client.accounts.put(ACCOUNT, { paused }) : client.service.put({ paused });
}

describe.each(databases)("on %s", (database) => {
  test.each(SCOPES)(
    "a pause of the %s holds an ordered line through a restart, and loses nothing",
    async (scope) => {
      const { relay: first, endpoint, receiver } = await setUp(database, [500, 200], { ordered: true });
      const flags = { endpoint: ` --endpoint ${endpoint.id}`, account: ` --account ${ACCOUNT}`, service: "" }[
        scope
      ];
      const { id } = await first.publish({ data: 1 });
      await first.waitForDelivery({ event_id: id, attempts: 1 });
      await first.publish({ data: 2 });

      expect(await cli(remote(first))(`pause${flags}`)).toMatchObject(
        said(new RegExp(`^Paused the (whole )?${scope}`)),
      );
      for (const data of [3, 4]) expect((await first.publish({ data })).deliveries).toBe(1);
      first.clock.advance(HOUR);
      await letRoundsPass(first);
      await first.stop();

      const relay = await startRelay({ storage: first.storage, clock: first.clock });
      expect(relay.logs).toContainEqual(
        expect.objectContaining({ level: 40, msg: expect.stringMatching(`${scope}s? (is|are) paused`) }),
      );
      await relay.publish({ data: 5 });
      await letRoundsPass(relay);
      expect(dataAt(receiver)).toEqual([1]);
      expect((await relay.deliveries({ status: "pending" })).map(({ attempts }) => attempts)).toEqual([
        0, 0, 0, 0, 1,
      ]);
      expect(await relay.endpoint(endpoint.id)).toMatchObject({
        status: "enabled",
        paused: scope === "endpoint",
        pauses: [{ scope, paused_by: "operator" }],
        disables_at: null,
      });
      const metrics = (await relay.request("GET", "/metrics")).text;
      expect(metrics.match(/^relay_pauses.* [^0]$/gm)).toEqual([
        `relay_pauses{scope="${scope}",paused_by="operator"} 1`,
      ]);
      expect(metrics).toContain("relay_oldest_due_age_seconds 0\n");

      expect(await cli(remote(relay))(`resume${flags}`)).toMatchObject(said(/^Resumed .*\n$/));
      await receiver.received(6);
      expect(dataAt(receiver)).toEqual([1, 1, 2, 3, 4, 5]);
    },
  );

  test.each(SCOPES)(
    "a pause of the %s lets an attempt on the wire end, and holds what is in memory",
    async (scope) => {
      const { relay, endpoint, receiver } = await setUp(database, ["hang", 200], { max_concurrency: 1 });
      const other = await addEndpoint(relay, [], { account: "other" });
      const [head] = await publishMany(relay, 40);
      await receiver.received();
      await setPaused(connect(relay), scope, endpoint.id, true);
      receiver.release();
      await relay.waitForDelivery({ event_id: head, status: "succeeded" });
      await relay.publish({ account: "other" });
      if (scope === "service") await letRoundsPass(relay);
      else await Promise.all([other.receiver.received(), lanesAreReleased(relay)]);
      expect([receiver.requests.length, other.receiver.requests.length]).toEqual([
        1,
        Number(scope !== "service"),
      ]);

      await setPaused(connect(relay), scope, endpoint.id, false);
      await emptied(relay, "queue");
      expect([receiver.requests.length, other.receiver.requests.length]).toEqual([40, 1]);
    },
  );

  test("paused time does not count toward disable_after, and pauses that overlap count once", async () => {
    const relay = await startRelay({ database });
    const client = connect(relay);
    await putProfile(relay, "short", { schedule: ["1h", "1h", "1h"], jitter: [0, 0], disable_after: "3h" });
    const { endpoint } = await addEndpoint(relay, [500], { profile: "short" });
    const since = relay.clock.now();
    const { id } = await firstAttempt(relay);

    relay.clock.advance(HOUR / 2);
    for (const paused of [true, false]) {
      for (const scope of ["account", "service", "endpoint"] as const) {
        await setPaused(client, scope, endpoint.id, paused);
        if (paused || scope !== "endpoint") relay.clock.advance(DAY);
      }
    }
    const delivery = await relay.waitForDelivery({ id, attempts: 2 });
    const health = {
      status: "enabled",
      failing_since: iso(since),
      disables_at: iso(since + 5 * DAY + 3 * HOUR),
    };
    expect(await relay.endpoint(endpoint.id)).toMatchObject(health);
    await nextAttempt(relay, await nextAttempt(relay, delivery));
    expect(await relay.endpoint(endpoint.id)).toMatchObject(health);

    relay.clock.advance(HOUR / 2);
    await relay.waitForDelivery({ event_id: (await relay.publish()).id, status: "failed" });
    expect(await relay.endpoint(endpoint.id)).toMatchObject({ disabled_reason: "failing" });
  });

  test("a customer lifts their own pause, and never the operator's", async () => {
    const relay = await startAccess({ database });
    await relay.putMember("ana");
    const [operator, customer] = [connect(relay), connect(relay, (await relay.createKey("ana")).secret)];
    const { endpoint, receiver } = await addEndpoint(relay);
    const set = (client: Relay, paused: boolean) => client.endpoints.update(endpoint.id, { paused });

    expect(await set(customer, true)).toMatchObject({ paused: true, pauses: [{ paused_by: "customer" }] });
    expect((await operator.endpoints.list({ paused: true })).data).toMatchObject([{ id: endpoint.id }]);
    await relay.publish();
    await set(operator, true);
    await set(customer, true);
    await expect(set(customer, false)).rejects.toMatchObject({ status: 403, param: "paused" });
    await customer.endpoints.update(endpoint.id, { description: "Billing" });
    expect(await customer.endpoints.test(endpoint.id)).toMatchObject({ response_status_code: 200 });

    await operator.accounts.put(ACCOUNT, { paused: true });
    const run = cli(remote(relay));
    expect(await run(`resume --endpoint ${endpoint.id}`)).toMatchObject(said(/the account is still paused/));
    expect(await run("accounts list --paused")).toMatchObject(said(/acme .* account/));
    expect(await set(customer, false)).toMatchObject({ paused: false, pauses: [{ scope: "account" }] });
    expect((await customer.me()).pauses).toMatchObject([{ scope: "account" }]);
    await lanesAreReleased(relay);
    expect(receiver.requests).toHaveLength(1);

    expect(await run("pause --account acne")).toMatchObject(refused("No such account"));
    for (const flag of ["--account", "--endpoint"])
      expect(await run(["pause", flag, ""])).toMatchObject(refused(flag));
    expect(await cli({ ...remote(relay), RELAY_ACCOUNT: ACCOUNT })("pause")).toMatchObject(
      refused("RELAY_ACCOUNT is set"),
    );
    for (const flag of ["--account", "--endpoint"])
      expect(await run(`pause ${flag} a ${flag} b`)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("only once"),
      });
    expect(await run("resume")).toMatchObject(
      said(/no pause of the whole service.\nSome accounts are still paused/),
    );
    expect(await operator.service.get()).toEqual({ paused: false, pauses: [] });
  });

  test("disabling closes a paused queue, and lost access waits for the resume", async () => {
    const { relay, endpoint, receiver } = await setUp(database, [], { paused: true });
    const client = connect(relay);
    await publishMany(relay, 40);
    await client.endpoints.update(endpoint.id, { status: "disabled" });
    await emptied(relay, "queue");
    expect(await count(relay, "deliveries where closure = 'endpoint_disabled'")).toBe(40);

    await client.endpoints.update(endpoint.id, { status: "enabled" });
    await client.accounts.put(ACCOUNT, { api_access: false });
    await relay.publish();
    await lanesAreReleased(relay);
    await client.accounts.put(ACCOUNT, { api_access: true });
    await client.endpoints.update(endpoint.id, { paused: false });
    await emptied(relay, "queue");
    expect(receiver.requests).toHaveLength(1);
  });

  test("a delivery that is paused past retention is kept, and sent", async () => {
    const { relay, endpoint, receiver } = await setUp(database, [], { paused: true });
    await relay.publish({ data: "kept" });
    await relay.publish({ account: "other" });
    relay.clock.advance(31 * DAY);
    await whileTimePasses(relay, "the purge", async () => Number(await count(relay, "events")) === 1);
    await connect(relay).endpoints.update(endpoint.id, { paused: false });
    await emptied(relay, "queue");
    expect(dataAt(receiver)).toEqual(["kept"]);
    expect(await relay.deliveries()).toEqual([]);
  });

  test("a slow release keeps a lane that was paused meanwhile, since its node may have attempts to record", async () => {
    const { relay, endpoint } = await setUp(database, [], { paused: true });
    await relay.publish();
    const { engine } = await engineInsteadOf(relay);
    await relay.query("update lanes set owner = 'node', version = 8");
    const releaseAsOf = (version: number) =>
      engine.releaseLanes("node", new Map([[endpoint.id, version]]), relay.clock.now());
    expect(await releaseAsOf(7)).toEqual([endpoint.id]);
    expect(await releaseAsOf(8)).toEqual([]);
  });

  test("mail waits while the service is paused", async () => {
    const { relay, smtp } = await setUpMail(database);
    await subscribe(relay, [410]);
    await firstAttempt(relay);
    await connect(relay).service.put({ paused: true });
    await letRoundsPass(relay);
    expect(smtp.mails).toEqual([]);
    await connect(relay).service.put({ paused: false });
    expect(recipientsOf(await newMail(relay, smtp))).toEqual(RECIPIENTS);
  });
});

test.runIf(databases.includes("postgres")).each(SCOPES)(
  "another node heeds a pause of the %s within half a second, even if it hears no wake-up",
  async (scope) => {
    const storage = await createPostgres();
    // It listens in another database, where nothing is ever said.
    const owner = await startRelay({
      storage,
      env: { RELAY_DATABASE_LISTEN_URL: (await createPostgres()).url },
    });
    const other = await startRelay({ storage });
    const { endpoint, receiver } = await addEndpoint(owner, ["hang", 200], { max_concurrency: 1 });
    const [head] = await publishMany(owner, 3);
    await receiver.received();

    await setPaused(connect(other), scope, endpoint.id, true);
    owner.clock.advance(SECOND / 2);
    // Each answer comes after that of the look, or of the review that the look asks for.
    for (let call = 0; call < 10; call++) await owner.request("GET", "/readyz");
    receiver.release();
    await owner.waitForDelivery({ event_id: head, status: "succeeded" });
    expect(receiver.requests).toHaveLength(1);

    await setPaused(connect(other), scope, endpoint.id, false);
    await waitFor("the rest", () => {
      owner.clock.advance(SECOND / 10);
      return receiver.requests.length === 3;
    });
  },
);
