import { Ajv, type ErrorObject, type KeywordDefinition, type Options, type ValidateFunction } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { memoize } from "../runtime/memo.ts";
import { Decimal } from "./exact-json.ts";

interface Violation {
  path: string;
  problem: string;
}

/** As JSON Schema itself has it: unknown keywords are ignored, and `format` only describes. */
const OPTIONS: Options = { strict: false, validateFormats: false, ownProperties: true, logger: false };

/** Ajv's own divides in binary, and so finds that 19.99 is no multiple of 0.01. */
const MULTIPLE_OF: KeywordDefinition = {
  keyword: "multipleOf",
  type: "number",
  errors: false,
  error: { message: ({ schema }) => `must be a multiple of ${schema}` },
  validate: (step: number, value: number) =>
    new Decimal(String(value)).isMultipleOf(new Decimal(String(step))),
};

/** Throws if the text is not a schema that can be enforced. Without `$schema` it is read as 2020-12. */
export const compileSchema = memoize(1000, (json): ValidateFunction => {
  // `$async` is Ajv's own, and would make every check answer with a promise.
  const { $async: _, ...schema } = JSON.parse(json);
  const draft = String(schema.$schema);
  const Draft = draft.includes("draft-07") ? Ajv : draft.includes("2019-09") ? Ajv2019 : Ajv2020;
  return new Draft(OPTIONS).removeKeyword("multipleOf").addKeyword(MULTIPLE_OF).compile(schema);
});

/** Where `data` first departs from the schema, as a dotted path from `data`, and how. */
export function violationOf(schema: string, data: string): Violation | undefined {
  const validate = compileSchema(schema);
  try {
    // Earlier errors are those of alternatives, such as anyOf's, which the data need not meet.
    const error = validate(JSON.parse(data)) ? undefined : validate.errors?.at(-1);
    return error && describe(error);
  } catch (error) {
    // A $ref that goes round in a circle. Throwing would fail every publish in the same transaction.
    if (!(error instanceof RangeError)) throw error;
    return { path: "data", problem: "leads into an endless $ref" };
  }
}

function describe(error: ErrorObject): Violation {
  const steps = error.instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const { missingProperty, additionalProperty, unevaluatedProperty } = error.params;
  const field = missingProperty ?? additionalProperty ?? unevaluatedProperty;
  const problem =
    field === undefined ? error.message : missingProperty === undefined ? "is not allowed" : "is required";
  return { path: ["data", ...steps].concat(field ?? []).join("."), problem: problem ?? "is not valid" };
}
