import fc from "fast-check";
import { expect, test } from "vitest";
import { Keyring, UnknownKeyError } from "../../src/runtime/keyring.ts";

const [OLD, NEW] = [Buffer.alloc(32, 1), Buffer.alloc(32, 2)];
const keyring = new Keyring([OLD]);

test("any text opens as it was sealed, and never seals the same way twice", () => {
  const property = fc.property(fc.string({ unit: "binary", maxLength: 100, size: "max" }), (secret) => {
    const sealed = keyring.seal({ secret });
    expect(keyring.open(sealed)).toEqual({ secret });
    expect(keyring.seal({ secret })).not.toBe(sealed);
  });
  fc.assert(property, { seed: 8420 });
});

test("the newest key seals, and any key opens", () => {
  const rotated = new Keyring([NEW, OLD]);
  expect(rotated.open(keyring.seal("secret"))).toBe("secret");
  expect(new Keyring([NEW]).open(rotated.seal("secret"))).toBe("secret");
  expect(() => keyring.open(rotated.seal("secret"))).toThrow(UnknownKeyError);
});

test.each([1, 2, 3])("a value whose part %i was changed does not open", (part) => {
  const parts = keyring.seal("secret").split(".");
  parts[part] = keyring.seal("public").split(".")[part] ?? "";
  expect(() => keyring.open(parts.join("."))).toThrow("unable to authenticate");
});

test("a value whose tag was cut short does not open", () => {
  expect(() => keyring.open(keyring.seal("secret").slice(0, -6))).toThrow("tag length");
});
