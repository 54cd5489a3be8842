import { createContext, Script } from "node:vm";
import type { ErrorObject, ValidateFunction } from "ajv";
import { LRUCache } from "lru-cache";
import { MIB } from "./limits.ts";
import { compileAsMeant } from "./schema-dialect.ts";

export interface Violation {
  path: string;
  problem: string;
  timedOut?: true;
}

/** A pattern that backtracks can take years over a short text. A check gets this long, and more for its size. */
const PATIENCE_MS = 100;
const CHARACTERS_PER_MS = 2000;

const compiled = new LRUCache<string, ValidateFunction>({
  max: 1000,
  maxSize: 16 * MIB,
  sizeCalculation: (_validate, json) => json.length,
  memoMethod: (json) => compileAsMeant(JSON.parse(json)),
});

/** Throws if the text is not a schema that can be enforced. */
export function compileSchema(json: string): ValidateFunction {
  return compiled.memo(json);
}

/** Where `data` first departs from the schema, as a dotted path that starts with its `name`, and how. */
export function violationOf(
  schema: string,
  data: string,
  { name = "data", patienceMs = PATIENCE_MS } = {},
): Violation | undefined {
  const validate = compileSchema(schema);
  try {
    const parsed = JSON.parse(data);
    const limitMs = patienceMs + Math.ceil((schema.length + data.length) / CHARACTERS_PER_MS);
    const isValid = schema.includes('"pattern') ? within(limitMs, () => validate(parsed)) : validate(parsed);
    // Earlier errors are those of alternatives, such as anyOf's, which the data need not meet.
    const error = isValid ? undefined : validate.errors?.at(-1);
    return error && describe(error, name);
  } catch (error) {
    if (isTimeout(error))
      return { path: name, problem: "takes too long to match against a pattern", timedOut: true };
    // A $ref that goes round in a circle.
    if (!(error instanceof RangeError)) throw error;
    return { path: name, problem: "leads into an endless $ref" };
  }
}

const RUN = new Script("work()");
const context = createContext();

/** Only a script's timeout can interrupt a regular expression. */
function within<T>(timeout: number, work: () => T): T {
  context.work = work;
  try {
    return RUN.runInContext(context, { timeout });
  } catch (error) {
    if (!isTimeout(error)) throw error;
    // The thread may only have been kept waiting, or have had the code to compile.
    return RUN.runInContext(context, { timeout });
  }
}

function isTimeout(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
}

function describe(error: ErrorObject, name: string): Violation {
  const steps = error.instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const { missingProperty, additionalProperty, unevaluatedProperty } = error.params;
  const field = missingProperty ?? additionalProperty ?? unevaluatedProperty;
  const problem =
    field === undefined ? error.message : missingProperty === undefined ? "is not allowed" : "is required";
  return { path: [name, ...steps].concat(field ?? []).join("."), problem: problem ?? "is not valid" };
}
