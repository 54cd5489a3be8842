import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { JsonLimitError, parseJson, RawJson, stringifyJson } from "../../src/wire/raw-json.ts";

const ONE = ["data"];
const BATCH = ["events", "*", "data"];
const SEEDED = { seed: 1, numRuns: 500 };

const space = fc.string({ unit: fc.constantFrom(" ", "\t", "\r", "\n"), maxLength: 2 });
const jsonText = fc
  .tuple(fc.jsonValue({ stringUnit: fc.constantFrom(...'"\\{}[],:aé😀\0') }), fc.nat(2))
  .map(([value, indent]) => JSON.stringify(value, null, indent));

describe("parseJson", () => {
  test.each([
    '{"z":1,"10":2,"id":9007199254740993,"p":1.10,"e":1e400,"n":-0}',
    String.raw`["\u0000", "\ud800", "👨‍👩‍👧", {"__proto__":1}]`,
    String.raw`"ends in a backslash\\"`,
    '{"data":1,"data":2}',
    "1.10",
    "null",
  ])("keeps %s", (data) => {
    const text = `{"type":"a","data":${data},"n":1}`;
    expect(parseJson(text, ONE)).toStrictEqual({ type: "a", data: new RawJson(data), n: 1 });
    expect(stringifyJson(parseJson(text, ONE))).toBe(text);
  });

  test("keeps each value of a batch, whatever surrounds it", () => {
    fc.assert(
      fc.property(fc.array(jsonText), jsonText, space, (values, other, _) => {
        const events = values.map((data) => `${_}{${_}"x":${other},"data"${_}:${_}${data}${_}}${_}`);
        expect(parseJson(`${_}{"events":${_}[${events.join(",")}${_}]}${_}`, BATCH)).toEqual({
          events: values.map((data) => ({ x: JSON.parse(other), data: new RawJson(data) })),
        });
      }),
      { ...SEEDED, numRuns: 200 },
    );
  });

  test("accepts a damaged document exactly when JSON.parse does, with the same meaning", () => {
    const damage = fc.constantFrom("", ...'"\\{}[],: 1x\n\u00a0');
    fc.assert(
      fc.property(jsonText, fc.nat(), fc.nat(1), damage, (data, position, removed, inserted) => {
        const whole = `{"events":[{"a":1,"data":${data}},{"data":0}],"b":[]}`;
        const at = position % (whole.length + 1);
        const text = whole.slice(0, at) + inserted + whole.slice(at + removed);
        let expected: unknown;
        try {
          expected = JSON.parse(text);
        } catch {
          expect(() => parseJson(text, BATCH)).toThrow(SyntaxError);
          return;
        }
        expect(JSON.parse(stringifyJson(parseJson(text, BATCH)))).toEqual(expected);
      }),
      { ...SEEDED, numRuns: 3000 },
    );
  });

  test.each([
    "7",
    "null",
    "[0]",
    "{}",
    '{"events":{"*":{"data":0}}}',
    '{"events":[0,null,[0],{"x":{"data":0}}]}',
  ])("reads %s, which has nothing at the path, as JSON.parse does", (text) =>
    expect(parseJson(text, BATCH)).toStrictEqual(JSON.parse(text)),
  );

  test("finds a key written with escapes, and refuses it twice", () => {
    expect(parseJson(String.raw`{"d\u0061ta":1.0}`, ONE)).toStrictEqual({ data: new RawJson("1.0") });
    expect(() => parseJson(String.raw`{"events":[{"data":1,"d\u0061ta":2}]}`, BATCH)).toThrow(
      new SyntaxError("The key events.0.data appears twice"),
    );
  });

  test("__proto__ is an ordinary key, on the path or off it", () => {
    const text = '{"__proto__":{"a":1},"data":2}';
    for (const path of [ONE, ["__proto__"]]) {
      const value = parseJson(text, path);
      expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
      expect(stringifyJson(value)).toBe(text);
    }
  });

  test.each([
    ["", "Expected a value at position 0"],
    ['{"data":}', "Expected a value at position 8"],
    ['{"data":1,}', "Expected a key in double quotes at position 10"],
    ['{"data":[1', "The '[' at position 8 is never closed"],
    ['{"data":"a', "The string at position 8 is never closed"],
    ['{"data":01}', "In the value that starts at position 8"],
    ['{"data":[1,2,3],"a":01}', "position 21"],
    ["{} {}", "Expected nothing more at position 3"],
  ])("says what is wrong with %j", (text, message) => {
    expect(() => parseJson(text, ONE)).toThrow(message);
  });
});

describe("limits", () => {
  const limits = { depth: 3, bytes: 20, items: 2 };
  const excess = (text: string, path = ONE, most = limits) => {
    try {
      parseJson(text, path, most);
      return "none";
    } catch (error) {
      if (error instanceof JsonLimitError) return `${error.limit} ${error.path}`;
      throw error;
    }
  };

  test.each([
    ['{"data":[{"a":["[[["]}]}', "none"],
    ['{"data":[{"a":[[]]}]}', "depth data"],
    [`{"data":"${"é".repeat(9)}"}`, "none"],
    [`{"data":"${"é".repeat(9)}a"}`, "bytes data"],
    [`{"data": [${" ".repeat(18)}] }`, "none"],
    [`{"data": [${" ".repeat(19)}] }`, "bytes data"],
    ['{"other":[[[[]]]]}', "depth other"],
    [`{"other":"${"a".repeat(19)}"}`, "bytes other"],
    [`{${'"a":1,'.repeat(10)}"b":1}`, "bytes b"],
  ])("%s: %s", (text, expected) => {
    expect(excess(text)).toBe(expected);
  });

  test("a batch names the event at fault", () => {
    expect(excess('{"events":[{},{}]}', BATCH)).toBe("none");
    expect(excess('{"events":[{},{},{}]}', BATCH)).toBe("items events");
    expect(excess('{"events":[{},{"data":[[[[]]]]}]}', BATCH)).toBe("depth events.1.data");
  });

  test.each([
    ["", "[", "depth "],
    ["[", "[],", "bytes "],
    ['{"events":[', "[],", "items events"],
    ['{"events":[{"data":', "[", "depth events.0.data"],
    ['{"events":[{"data":[', "[],", "bytes events.0.data"],
  ])(
    "%s and megabytes of %s is refused by the scan, which never sees that it is malformed",
    (start, unit, expected) => {
      const text = start + unit.repeat(3_000_000);
      expect(excess(text, BATCH, { depth: 256, bytes: 1 << 20, items: 1000 })).toBe(expected);
    },
  );
});

test("stringifyJson writes everything but a RawJson as JSON.stringify does", () => {
  fc.assert(
    fc.property(fc.array(fc.anything({ withDate: true, withSparseArray: true })), (value) => {
      expect(stringifyJson(value)).toBe(JSON.stringify(value));
    }),
    SEEDED,
  );
});
