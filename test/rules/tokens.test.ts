import { expect, test } from "vitest";
import { isToken, newToken } from "../../src/rules/tokens.ts";

test("a key has its format, and changing any one character breaks its checksum", () => {
  const key = newToken("api_key");
  expect(key).toMatch(/^rly_[0-9A-Za-z]{38}$/);
  expect([isToken("api_key", key), isToken("link", key), isToken("sign_in", key)]).toEqual([
    true,
    false,
    false,
  ]);
  for (const [index, character] of [...key].entries()) {
    const changed = key.slice(0, index) + (character === "a" ? "b" : "a") + key.slice(index + 1);
    expect(isToken("api_key", changed), changed).toBe(false);
  }
});
