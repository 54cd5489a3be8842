import { describe, expect, test } from "vitest";
import { z } from "zod";
import type { Route } from "../../src/contract/route.ts";
import { ROUTES } from "../../src/contract/routes.ts";

type Schema = z.core.JSONSchema.JSONSchema;

/** The fields of a request's schema that state no bound, as `/openapi.json` shows it. */
function unbounded(schema: Schema | boolean | undefined, path: string): string[] {
  if (schema === false) return [];
  if (typeof schema !== "object") return [path];
  if (schema.enum || "const" in schema || schema["x-max-bytes"]) return [];
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return choices.flatMap((choice) => unbounded(choice, path));

  const unless = (bound: unknown) => (bound === undefined ? [path] : []);
  return [schema.type].flat().flatMap((type) => {
    if (type === undefined) return [path];
    if (type === "string") return unless(schema.maxLength);
    if (type === "array") {
      const items = schema.prefixItems ?? [schema.items as Schema];
      return [...unless(schema.maxItems), ...items.flatMap((item) => unbounded(item, `${path}.*`))];
    }
    if (type !== "object") return [];
    const { properties = {}, additionalProperties: values, propertyNames: names } = schema;
    const named = Object.entries(properties).flatMap(([name, field]) => unbounded(field, `${path}.${name}`));
    if (!values) return named;
    return [
      ...named,
      ...unless(schema.maxProperties),
      ...unbounded(names, `${path} names`),
      ...unbounded(values, `${path}.*`),
    ];
  });
}

/** Every schema inside this one, with the one that holds it. */
function* within(schema: z.ZodType, parent?: z.ZodType): Generator<[z.ZodType, z.ZodType | undefined]> {
  yield [schema, parent];
  const parts =
    schema instanceof z.ZodObject ? Object.values(schema.shape) : Object.values(schema.def).flat();
  for (const part of parts) if (part instanceof z.ZodType) yield* within(part, schema);
}

/** The lists and maps that would look at their items before they refuse too many of them. */
function lateChecks(schema: z.ZodType): number {
  const items = Array(250_001).fill(Symbol());
  const entries = Object.fromEntries(items.slice(0, 1001).entries());
  let late = 0;
  for (const [part, parent] of within(schema)) {
    if (!(part instanceof z.ZodArray || part instanceof z.ZodRecord)) continue;
    const guard = parent instanceof z.ZodPipe && parent.out === part ? parent : undefined;
    if (guard?.safeParse(part instanceof z.ZodArray ? items : entries).error?.issues.length !== 1) late++;
  }
  return late;
}

const faultsOf = (schema: z.ZodType, path: string) =>
  unbounded(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }), path);

test("every string, list and map of every route states a bound, which a list or map checks first", () => {
  for (const [key, route] of Object.entries<Route>(ROUTES)) {
    for (const part of ["params", "query", "body"] as const) {
      const schema = route[part];
      if (!schema) continue;
      expect.soft(faultsOf(schema, part), key).toEqual([]);
      expect.soft(lateChecks(schema), key).toBe(0);
    }
  }
});

describe("the walk", () => {
  const short = z.string().max(1);

  test.each([
    [z.string().regex(/a/).nullish(), ["a"]],
    [z.union([z.number(), z.array(short)]), ["a"]],
    [z.array(z.string()).max(1), ["a.*"]],
    [z.record(z.string(), short), ["a", "a names"]],
    [z.looseObject({}), ["a", "a names", "a.*"]],
    [z.unknown(), ["a"]],
  ])("finds planted field %#", (field, paths) => expect(faultsOf(field, "a")).toEqual(paths));

  test("finds a list whose bound comes after its items", () => {
    expect(lateChecks(z.object({ a: z.union([short, z.array(short).max(1)]).optional() }))).toBe(1);
  });
});
