import { once } from "node:events";
import { stat } from "node:fs/promises";
import { connect, type Socket } from "node:net";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Budget, type Hold, MOST_WAITING, type Party } from "../../src/api/budget.ts";
import { Parsing } from "../../src/api/traffic.ts";
import { MINUTE, SECOND } from "../../src/rules/duration.ts";
import { MIB } from "../../src/rules/limits.ts";
import { ME, startAccess } from "../access/harness.ts";
import { SEEDED } from "../rules/fixtures.ts";
import { TestClock } from "../support/clock.ts";
import { waitFor } from "../support/wait.ts";
import { EVENTS, times } from "./helpers.ts";

const party = (name: string): Party => ({ name, share: 0.5, refusal: "rate_limited" });

function holding(budget: Budget, name: string, bytes: number): Hold {
  const hold = budget.open(party(name));
  expect(hold.grow(bytes)).toBe(true);
  return hold;
}

test("a party stops at its share and all at the budget, but one request alone may take more", () => {
  const budget = new Budget(100, new TestClock());
  const large = holding(budget, "a", 80);
  const [second, other] = [budget.open(party("a")), budget.open(party("b"))];
  expect([second.grow(1), second.refusal().code]).toEqual([false, "rate_limited"]);
  expect([other.grow(21), other.refusal().code]).toEqual([false, "unavailable"]);
  large.set(30);
  expect([second.grow(21), second.grow(20), other.grow(50)]).toEqual([false, true, true]);
});

test("a party's requests wait in order, and parties take turns", async () => {
  const budget = new Budget(100, new TestClock());
  const all = holding(budget, "first", 100);
  const served: string[] = [];
  const done = ["a1", "a2", "a3", "b1", "b2"].map(async (name) => {
    const hold = budget.open(party(name.charAt(0)));
    await hold.wait(60);
    served.push(name);
    hold.set(0);
  });
  all.set(0);
  await Promise.all(done);
  expect(served).toEqual(["a1", "b1", "a2", "b2", "a3"]);
});

test("a wait ends after 10 s and lets the next one in, and one too many is refused at once", async () => {
  const clock = new TestClock();
  const budget = new Budget(100, clock);
  holding(budget, "a", 40);
  const wait = (bytes: number) => budget.open(party("a")).wait(bytes);
  const large = wait(20);
  clock.advance(1);
  const small = Promise.all(times(MOST_WAITING - 1, () => wait(0.01)));
  await expect(wait(1)).rejects.toMatchObject({ code: "rate_limited" });
  clock.advance(10 * SECOND - 1);
  await expect(large).rejects.toMatchObject({ code: "rate_limited" });
  await small;
});

test("room on offer goes to a newer request of the same party, oldest first and only as needed", () => {
  const budget = new Budget(100, new TestClock());
  const givenUp: number[] = [];
  const holds = ["b", "a", "a", "a"].map((name, index) => {
    const hold = holding(budget, name, 15);
    hold.offer(() => givenUp.push(index));
    return hold;
  });
  expect([holds[1]?.grow(21), givenUp]).toEqual([false, []]);
  expect([holds[3]?.grow(21), givenUp]).toEqual([true, [1]]);
});

test("whatever the requests, each is served, within its share and the budget", async () => {
  const request = fc.record({ name: fc.constantFrom("a", "b", "c"), bytes: fc.nat(50), turns: fc.nat(5) });
  const property = fc.asyncProperty(fc.array(request, { maxLength: 40, size: "max" }), async (requests) => {
    const budget = new Budget(100, new TestClock());
    const used = { a: 0, b: 0, c: 0 };
    await Promise.all(
      requests.map(async ({ name, bytes, turns }) => {
        const hold = budget.open(party(name));
        await hold.wait(bytes);
        used[name] += bytes;
        expect(used[name]).toBeLessThanOrEqual(50);
        expect(used.a + used.b + used.c).toBeLessThanOrEqual(100);
        for (let turn = 0; turn < turns; turn++) await null;
        used[name] -= bytes;
        hold.set(0);
      }),
    );
    holding(budget, "d", 50);
    holding(budget, "e", 50);
  });
  await fc.assert(property, SEEDED);
});

test.each(["hangs up", "is hung up on"])(
  "a customer who reads no answer holds up only their own account, until it %s",
  async (ending) => {
    const relay = await startAccess({});
    const [key, neighbour] = [
      await relay.signIn({ account: "acme" }),
      await relay.signIn({ account: "globex" }),
    ];
    await relay.publish({ data: "x".repeat(MIB - 2) });
    const sockets: Socket[] = [];
    const hangUp = () => {
      for (const socket of sockets) socket.destroy();
    };
    onTestFinished(hangUp);

    // The clock stands still, so the first probe to be left waiting does so until it is moved. That also
    // refuses any lists that have not been answered yet, so each try asks for more.
    let status: number | undefined;
    await waitFor("the account's share to fill", async () => {
      const socket = connect(Number(new URL(relay.url).port), "127.0.0.1").on("error", () => {});
      sockets.push(socket);
      socket.write(
        `GET ${EVENTS} HTTP/1.1\r\nHost: relay\r\nAuthorization: Bearer ${key}\r\n\r\n`.repeat(60),
      );
      await Promise.race([
        once(socket, "readable"),
        Promise.all(times(20, () => relay.statusOf(neighbour, ME))),
      ]);
      const answer = relay.statusOf(key, ME);
      for (let turn = 0; turn < 20; turn++) expect(await relay.statusOf(neighbour, ME)).toBe(200);
      relay.clock.advance(10 * SECOND);
      status = await answer;
      return status !== 200;
    });
    expect(status).toBe(429);

    if (ending === "hangs up") hangUp();
    else relay.clock.advance(MINUTE);
    expect(await relay.statusOf(key, ME)).toBe(200);
  },
);

test("a party's large bodies are parsed one at a time, with other work in between", async () => {
  const parsing = new Parsing();
  const seen: string[] = [];
  const parse = (name: string, bytes: number) =>
    parsing.inTurn({ name, share: 1, refusal: "unavailable" }, Buffer.alloc(bytes), () => {
      seen.push(name);
      setImmediate(() => seen.push("round"));
    });
  // Goes on from input, as a request does, after which the event loop runs its immediates before its timers.
  await stat(".");
  await Promise.all([parse("a", 100_000), parse("a", 100_000), parse("b", 100_000), parse("small", 100)]);
  expect(seen).toEqual(["a", "b", "small", "round", "round", "round", "a"]);
});

test("an ordinary batch does not wait behind the same party's huge ones", async () => {
  const parsing = new Parsing();
  const party = { name: "publishers", share: 1, refusal: "unavailable" } as const;
  const seen: number[] = [];
  await Promise.all(
    [MIB, MIB, 100_000].map((bytes) => parsing.inTurn(party, Buffer.alloc(bytes), () => seen.push(bytes))),
  );
  expect(seen).toEqual([MIB, 100_000, MIB]);
});
