import { stepsOf } from "../wire/json-scanner.ts";
import { Decimal, type Exact, hasRepeatedKey, parseExact } from "./exact-json.ts";

/** Whether an event's data passes. */
export type Filter = (data: Exact) => boolean;

/** The message completes a sentence that begins with "filter". */
export class FilterError extends Error {}

interface Operator {
  /** What it can be given, if not anything. */
  takes?: { what: string; accepts(operand: Exact): boolean };
  /** Gives the test of a field's value, which is undefined where the field is missing. */
  testFor(operand: Exact): (value: Exact | undefined) => boolean;
}

const ordering = (holds: (order: number) => boolean): Operator => ({
  takes: {
    what: "a number or a string",
    accepts: (operand) => operand instanceof Decimal || typeof operand === "string",
  },
  testFor: (operand) => (value) => {
    if (value instanceof Decimal && operand instanceof Decimal) return holds(value.compare(operand));
    if (typeof value !== "string" || typeof operand !== "string") return false;
    return holds(value === operand ? 0 : value < operand ? -1 : 1);
  },
});

const OPERATORS = new Map<string, Operator>(
  Object.entries({
    eq: { testFor: (operand) => (value) => equal(value, operand) },
    ne: { testFor: (operand) => (value) => !equal(value, operand) },
    gt: ordering((order) => order > 0),
    gte: ordering((order) => order >= 0),
    lt: ordering((order) => order < 0),
    lte: ordering((order) => order <= 0),
    in: {
      takes: { what: "an array", accepts: Array.isArray },
      testFor: (operand) => isAmong(operand as Exact[]),
    },
    prefix: {
      takes: { what: "a string", accepts: (operand) => typeof operand === "string" },
      testFor: (operand) => (value) => typeof value === "string" && value.startsWith(operand as string),
    },
    exists: {
      takes: { what: "true or false", accepts: (operand) => typeof operand === "boolean" },
      testFor: (operand) => (value) => (value !== undefined) === operand,
    },
  } satisfies Record<string, Operator>),
);

/** A list can have thousands of numbers or strings, so those are looked up rather than compared one by one. */
function isAmong(choices: Exact[]): (value: Exact | undefined) => boolean {
  const strings = new Set(choices.filter((choice) => typeof choice === "string"));
  const numbers = new Set(choices.filter((choice) => choice instanceof Decimal).map(String));
  const others = choices.filter((choice) => typeof choice !== "string" && !(choice instanceof Decimal));
  return (value) => {
    if (typeof value === "string") return strings.has(value);
    if (value instanceof Decimal) return numbers.has(String(value));
    return others.some((choice) => equal(value, choice));
  };
}

/** From valid JSON text. Throws a FilterError if that is not a filter. */
export function compileFilter(json: string): Filter {
  const paths = parseExact(json);
  if (!(paths instanceof Map)) throw new FilterError('must be an object, such as {"amount":{"gte":1000}}');
  if (hasRepeatedKey(json, paths))
    throw new FilterError('has a key twice. Give a path once, as in {"n":{"gte":1,"lt":5}}');
  return allOf(paths, conditionsUnder);
}

/** A filter saved when `$` meant nothing may hold what a save refuses now. All its keys are then paths. */
export function compileStoredFilter(json: string): Filter {
  try {
    return compileFilter(json);
  } catch (error) {
    if (!(error instanceof FilterError)) throw error;
    return allOf(parseExact(json) as Map<string, Exact>, conditionsOn);
  }
}

function allOf(entries: Map<string, Exact>, read: (key: string, wanted: Exact) => Filter[]): Filter {
  const conditions = [...entries].flatMap(([key, wanted]) => read(key, wanted));
  return (data) => conditions.every((holds) => holds(data));
}

function conditionsUnder(key: string, wanted: Exact): Filter[] {
  if (key === "$or") return [anyOf(wanted)];
  // Data may have a field such as `$type`. But taken for a path, `$and` would silently match nothing.
  if (/^\$(and|nor|not)$/.test(key) || (/(^|\.)\$[^.]*$/.test(key) && holdsConditions(wanted))) {
    throw new FilterError(
      `has the unknown operator ${JSON.stringify(key)}. Only "$or" joins conditions, and those side by side must all hold`,
    );
  }
  return conditionsOn(key, wanted);
}

function holdsConditions(wanted: Exact): boolean {
  if (wanted instanceof Map) return [...wanted.keys()].some((name) => !OPERATORS.has(name));
  return Array.isArray(wanted) && wanted.some((item) => item instanceof Map);
}

function anyOf(choices: Exact): Filter {
  if (!Array.isArray(choices) || choices.length === 0 || !choices.every((choice) => choice instanceof Map))
    throw new FilterError('needs a list of filters after "$or", such as [{"n":1},{"n":2}]');
  const filters = choices.map((choice) => allOf(choice, conditionsUnder));
  return (data) => filters.some((passes) => passes(data));
}

function conditionsOn(path: string, wanted: Exact): Filter[] {
  const steps = stepsOf(path);
  if (steps.includes("")) throw new FilterError(`has an empty step in the path ${JSON.stringify(path)}`);
  const operands = wanted instanceof Map ? [...wanted] : [["eq", wanted] as const];
  if (operands.length === 0) throw new FilterError(`has no operator for ${JSON.stringify(path)}`);

  return operands.map(([name, operand]) => {
    const operator = OPERATORS.get(name);
    const where = `${JSON.stringify(name)} for ${JSON.stringify(path)}`;
    if (!operator) {
      throw new FilterError(
        `has the unknown operator ${where}. Use a dotted path, and one of: ${[...OPERATORS.keys()].join(", ")}`,
      );
    }
    if (operator.takes && !operator.takes.accepts(operand))
      throw new FilterError(`needs ${operator.takes.what} after ${where}`);
    const holds = operator.testFor(operand);
    return (data) => holds(steps.reduce(child, data));
  });
}

function child(parent: Exact | undefined, step: string): Exact | undefined {
  if (parent instanceof Map) return parent.get(step);
  return Array.isArray(parent) && /^\d+$/.test(step) ? parent[Number(step)] : undefined;
}

function equal(a: Exact | undefined, b: Exact | undefined): boolean {
  if (a instanceof Decimal) return b instanceof Decimal && a.compare(b) === 0;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, index) => equal(item, b[index]));
  if (a instanceof Map)
    return b instanceof Map && a.size === b.size && [...a].every(([key, item]) => equal(item, b.get(key)));
  return a === b;
}
