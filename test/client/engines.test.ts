import { readFileSync } from "node:fs";
import { subset } from "semver";
import { expect, test } from "vitest";

interface Lock {
  packages: Record<string, { version: string; engines?: { node?: string } }>;
}

const ours: string = JSON.parse(readFileSync("package.json", "utf8")).engines.node;
const { packages }: Lock = JSON.parse(readFileSync("package-lock.json", "utf8"));

/** Only tests load it. Each of its versions names just the long-term releases of its day, so none spans Relay's. */
const EXEMPT = "node_modules/oauth2-mock-server";

test("every locked package admits every Node.js that Relay does", () => {
  const narrower = Object.entries(packages).flatMap(([path, { version, engines }]) =>
    path !== EXEMPT && engines?.node && !subset(ours, engines.node)
      ? [`${path} ${version} needs ${engines.node}`]
      : [],
  );
  expect(narrower).toEqual([]);
});

// Fastify loads light-my-request only for `inject`, and admits versions whose `cookie` needs Node.js 22.
// Neither the lock file nor an override reaches a user's install. So Relay depends on an older version
// itself, which npm then gives to Fastify too. That stops working once Fastify asks for a newer one.
test("Fastify shares Relay's light-my-request", () => {
  const copies = Object.keys(packages).filter((path) => path.endsWith("/light-my-request"));
  expect(copies).toEqual(["node_modules/light-my-request"]);
  expect(JSON.parse(readFileSync("package.json", "utf8")).dependencies).toHaveProperty("light-my-request");
});
