import fc from "fast-check";
import { expect, test } from "vitest";
import { count } from "../durability/rows.ts";
import { createPostgres } from "../nodes/harness.ts";
import { type RelayProcess, spawnRelay } from "../support/process.ts";
import { startReceiver } from "../support/receiver.ts";
import { ACCOUNT, databases } from "../support/relay.ts";

/** With a size given, the test also waits out the dead node's lease instead of ending it. */
const SIZE = Number(process.env.ORDERED_SIZE ?? 400);
const BATCH = 10;
/** Only catches a hang. */
const PATIENCE = { timeout: 60_000 + 20 * SIZE };

test.runIf(databases.includes("postgres"))(
  "events first arrive in order at an endpoint that fails at random, on three nodes with its owner killed",
  PATIENCE,
  async () => {
    const storage = await createPostgres();
    const nodes = new Map<string, RelayProcess>();
    while (nodes.size < 3) {
      const node = await spawnRelay({ storage });
      const [newest] = await storage.query("select max(id) as id from nodes");
      nodes.set(String(newest?.id), node);
    }
    const nodeFor = (turn: number) => [...nodes.values()][turn % nodes.size] as RelayProcess;

    const dice = fc.sample(fc.noBias(fc.nat(19)), { seed: 7, numRuns: 2 * SIZE });
    const accepted = new Set<number>();
    const early: number[] = [];
    let hasHung = false;
    const receiver = await startReceiver(({ text }) => {
      const { data } = JSON.parse(text);
      if (data > accepted.size) early.push(data);
      if (data === SIZE / 2 && !hasHung) {
        hasHung = true;
        return "hang";
      }
      const roll = dice.pop();
      if (roll === 0) return 500;
      if (roll === 1) return "reset";
      accepted.add(data);
      return 200;
    });
    const profile = { extends: "standard", schedule: Array(12).fill("10ms"), timeout: "60s" };
    await nodeFor(0).request("PUT", "/admin/v1/profiles/eager", { body: profile });
    await nodeFor(0).createEndpoint({ url: receiver.url, ordered: true, profile: "eager" });

    let published = 0;
    const publishUpTo = async (total: number) => {
      for (let turn = 0; published < total; turn++) {
        const events = Array.from({ length: BATCH }, () => ({
          account: ACCOUNT,
          type: "n",
          data: published++,
        }));
        const { status } = await nodeFor(turn).request("POST", "/admin/v1/events/batch", {
          body: { events },
        });
        expect(status).toBe(202);
      }
    };
    await publishUpTo(SIZE * 0.75);
    await expect.poll(() => hasHung, PATIENCE).toBe(true);

    const owner = String((await storage.query("select owner from lanes"))[0]?.owner);
    expect(await nodes.get(owner)?.kill("SIGKILL")).toMatchObject({ signal: "SIGKILL" });
    nodes.delete(owner);
    if (!process.env.ORDERED_SIZE)
      await storage.query(`update nodes set expires_at = 0 where id = '${owner}'`);
    await publishUpTo(SIZE);

    await expect.poll(() => accepted.size, PATIENCE).toBe(SIZE);
    expect(early).toEqual([]);
    expect(receiver.peakConcurrency).toBe(1);
    expect(receiver.requests.length).toBeGreaterThan(SIZE * 1.05);
    await expect.poll(() => count(storage, "deliveries where status = 'succeeded'")).toBe(SIZE);
  },
);
