import type { FastifyRequest } from "fastify";
import { expect, test } from "vitest";
import { Authenticator } from "../../src/api/authentication.ts";
import type { Services } from "../../src/operations/handler.ts";
import { newToken, tokenHash } from "../../src/rules/tokens.ts";
import { TestClock } from "../support/clock.ts";

test("a key that has been seen before is looked up in its account's turn, until it is refused", async () => {
  const [own, unknown] = [newToken("api_key"), newToken("api_key")];
  const stored = new Map([[tokenHash(own), { caller: { account: "acme" }, apiAccess: true }]]);
  const turns: string[] = [];
  const as = (party: string) => ({
    async keyCaller(hash: string) {
      turns.push(party);
      return stored.get(hash);
    },
  });
  const settings = { metricsKeys: [], publishKeys: [], adminKeys: [] };
  const authenticator = new Authenticator({
    engine: { as },
    clock: new TestClock(),
    settings,
  } as unknown as Services);
  const accountOf = (key: string) =>
    authenticator
      .identify({ headers: { authorization: `Bearer ${key}` } } as FastifyRequest, "endpoint:read")
      .then(
        ({ account }) => account,
        () => "refused",
      );

  const answers = [
    await accountOf(own),
    await accountOf(own),
    await accountOf(unknown),
    await accountOf(unknown),
  ];
  stored.clear();
  expect([...answers, await accountOf(own), await accountOf(own)]).toEqual([
    "acme",
    "acme",
    ...Array(4).fill("refused"),
  ]);
  expect(turns).toEqual([" strangers", "acme", " strangers", " strangers", "acme", " strangers"]);
});
