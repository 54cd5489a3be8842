import { expect, test } from "vitest";
import { lineage, type ProfileDefinition, resolveProfile } from "../../src/rules/profiles.ts";
import { relay, standard } from "./fixtures.ts";

const definitions = new Map<string, ProfileDefinition>([
  ["quick", { extends: "relay", timeout: "2s", schedule: ["1s"] }],
  ["once", { extends: "quick", schedule: [] }],
  ["orphan", { extends: "missing" }],
  ["hen", { extends: "egg" }],
  ["egg", { extends: "hen" }],
]);

test("a built-in profile resolves to itself", () => {
  expect(resolveProfile("standard", definitions)).toEqual(standard);
});

test("the nearest definition of each field wins, and the built-in profile is untouched", () => {
  expect(lineage("once", definitions)).toEqual(["once", "quick", "relay"]);
  expect(resolveProfile("once", definitions)).toMatchObject({ ...relay, timeout: "2s", schedule: [] });
  expect(relay.timeout).toBe("10s");
});

test.each(["missing", "orphan", "hen", "constructor"])("%s leads to no profile", (name) => {
  expect(resolveProfile(name, definitions)).toBeUndefined();
});
