import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseExact } from "../../src/rules/exact-json.ts";
import { compileFilter, compileStoredFilter, FilterError } from "../../src/rules/filters.ts";

const RUNS = { seed: 1, numRuns: 1000 };

const passes = (filter: string, data: string) => compileFilter(filter)(parseExact(data));
const holds = (value: unknown, operator: string, operand: unknown) =>
  passes(JSON.stringify({ "a.b": { [operator]: operand } }), JSON.stringify({ a: { b: value } }));

function comparisons<T>(a: T, b: T) {
  return { eq: a === b, ne: a !== b, gt: a > b, gte: a >= b, lt: a < b, lte: a <= b };
}

/** Ways to write so many thousandths in JSON. */
function spellings(thousandths: bigint): string[] {
  const sign = thousandths < 0n ? "-" : "";
  const digits = String(thousandths).replace("-", "");
  const plain = sign + digits.padStart(4, "0").replace(/\d{3}$/, ".$&");
  return [
    plain,
    `${plain}00`,
    plain.replace(/\.?0*$/, ""),
    `${thousandths}e-3`,
    `${sign}0.00${digits}E+${digits.length - 1}`,
  ];
}

test("numbers compare as BigInt does, whatever their size and spelling", () => {
  const base = fc.oneof(fc.bigInt(-(10n ** 40n), 10n ** 40n), fc.constantFrom(0n, 1000n, 2n ** 53n * 1000n));
  const gap = fc.oneof(fc.constantFrom(0n, 1n, -1n, 1000n, -1000n), fc.bigInt());
  const property = fc.property(base, gap, fc.nat(4), fc.nat(4), (a, difference, i, j) => {
    const b = a + difference;
    const [data, operand] = [`{"n":${spellings(a)[i]}}`, spellings(b)[j]];
    for (const [operator, expected] of Object.entries(comparisons(a, b)))
      expect(passes(`{"n":{"${operator}":${operand}}}`, data)).toBe(expected);
    expect(passes(`{"n":${operand}}`, data)).toBe(a === b);
    expect(passes(`{"n":{"in":["x",${operand}]}}`, data)).toBe(a === b);
  });
  fc.assert(property, RUNS);
});

test("strings compare as JavaScript's do, whatever they hold", () => {
  const text = fc.string({
    unit: fc.constantFrom('"', "\\", "1", "-", "s", "n", "é", "😀", "\0"),
    maxLength: 3,
  });
  const property = fc.property(text, text, (a, b) => {
    for (const [operator, expected] of Object.entries({ ...comparisons(a, b), prefix: a.startsWith(b) }))
      expect(holds(a, operator, b)).toBe(expected);
  });
  fc.assert(property, RUNS);
});

test("equality of any JSON is deep and strict", () => {
  const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)));
  const property = fc.property(json, json, (a, b) => {
    expect(holds(a, "eq", a)).toBe(true);
    expect(holds(a, "eq", b)).toBe(isDeepStrictEqual(a, b));
    expect(holds(a, "ne", b)).toBe(!isDeepStrictEqual(a, b));
  });
  fc.assert(property, RUNS);
});

test("no type is coerced", () => {
  const values = [0, 1, "0", "1", "", "true", "null", true, false, null, [], [1], {}];
  for (const a of values) {
    for (const b of values) expect(holds(a, "in", [b])).toBe(a === b);
    for (const b of [1, "1"].filter((operand) => typeof operand !== typeof a))
      for (const operator of ["gt", "gte", "lt", "lte"]) expect(holds(a, operator, b)).toBe(false);
    expect(holds(a, "prefix", "")).toBe(typeof a === "string");
    expect(holds(a, "exists", true)).toBe(true);
  }
});

test("a missing field matches only ne and exists: false", () => {
  const matching = ['"ne":null', '"ne":1', '"exists":false'];
  const others = [
    '"eq":null',
    '"gt":0',
    '"gte":0',
    '"lt":0',
    '"lte":""',
    '"in":[null]',
    '"prefix":""',
    '"exists":true',
  ];
  for (const data of ["null", "7", "[]", "{}", '{"a":null}', '{"a":"text"}', '{"a":[1]}', '{"a":{}}'])
    for (const path of ["a.b", "a.length", "a.constructor", "a.__proto__", "a.1"])
      expect([...matching, ...others].filter((each) => passes(`{"${path}":{${each}}}`, data))).toEqual(
        matching,
      );
});

test.each([
  ["{}", "null", true],
  ['{"n":9007199254740993}', '{"n":9007199254740992}', false],
  ['{"n":{"gt":1e400}}', '{"n":1e401}', true],
  ['{"n":0}', '{"n":-0.0}', true],
  ['{"n":{"gte":1,"lt":5}}', '{"n":5}', false],
  ['{"a":1,"b":2}', '{"a":1,"b":3}', false],
  ['{"lines.1.sku":"é"}', '{"lines":[{},{"\\u0073ku":"\\u00e9"}]}', true],
  ['{"a":{"eq":{"x":1,"y":2}}}', '{"a":{"y":2.0,"x":1}}', true],
  ['{"__proto__":1}', '{"__proto__":1}', true],
  [String.raw`{"labels.app\\.name":"web"}`, '{"labels":{"app.name":"web"}}', true],
  [String.raw`{"labels.app\\.name":"web"}`, '{"labels":{"app":{"name":"web"}}}', false],
  ['{"$or":[{"n":1},{"n":2}]}', '{"n":2}', true],
  ['{"$or":[{"n":1},{"n":2}]}', '{"n":3}', false],
  ['{"a":1,"$or":[{"n":1},{"n":2}]}', '{"a":2,"n":2}', false],
  ['{"$or":[{"n":1},{"a":1,"$or":[{"n":{"gt":5}}]}]}', '{"a":1,"n":6}', true],
  ['{"$type":"a","$url":{"prefix":"h"},"$tags":["x"]}', '{"$type":"a","$url":"hi","$tags":["x"]}', true],
])("%s on %s is %s", (filter, data, expected) => {
  expect(passes(filter, data)).toBe(expected);
});

test("reads the largest data, all in escapes", () => {
  expect(passes('{"n":1}', `{"text":"${"\\n".repeat(520_000)}","n":1}`)).toBe(true);
});

test.each([
  ["[]", "must be an object"],
  ['{"a":{"like":"x"}}', 'unknown operator "like"'],
  ['{"a":{"toString":1}}', "unknown operator"],
  ['{"customer":{"country":"BR"}}', "dotted path"],
  ['{"a":{}}', "no operator"],
  ['{"a..b":1}', "empty step"],
  ['{"a":{"gt":null}}', "a number or a string"],
  ['{"a":{"in":"BR"}}', "an array"],
  ['{"a":{"prefix":1}}', "a string"],
  ['{"a":{"exists":"false"}}', "true or false"],
  ['{"$or":[]}', "a list of filters"],
  ['{"$or":{"n":1}}', "a list of filters"],
  ['{"$or":[{"n":1},2]}', "a list of filters"],
  ['{"$or":[{"n":{"$gt":1}}]}', 'unknown operator "$gt"'],
  ['{"$not":{"eq":1}}', 'unknown operator "$not"'],
  ['{"a.$or":[{"n":1}]}', 'unknown operator "a.$or"'],
  ['{"$and":[{"n":1}]}', 'unknown operator "$and"'],
  ['{"$or":[{"$not":{"n":1}}]}', 'unknown operator "$not"'],
])("%s is refused", (filter, words) => {
  expect(() => compileFilter(filter)).toThrow(FilterError);
  expect(() => compileFilter(filter)).toThrow(words);
});

test("a key given twice is refused, since one of its conditions would be dropped", () => {
  expect(() => compileFilter('{"n":{"gte":1},"n":{"lt":5}}')).toThrow("has a key twice");
  expect(() => compileFilter('{"n":{"ne":1,"ne":2}}')).toThrow("has a key twice");
  expect(() => compileFilter('{"a:b":{"in":["c:d",{"e":1}]},"f":{"ne":1}}')).not.toThrow();
});

test.each(['{"$and":[{"n":1}]}', '{"$or":"x"}'])("%s, if it is stored already, is still a path", (filter) => {
  const stored = compileStoredFilter(filter);
  expect([filter, '{"n":1}'].map((data) => stored(parseExact(data)))).toEqual([true, false]);
});
