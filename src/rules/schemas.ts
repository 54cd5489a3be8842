import { Ajv, type Options, type ValidateFunction } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { memoize } from "../runtime/memo.ts";

/** As JSON Schema itself has it: unknown keywords are ignored, and `format` only describes. */
const OPTIONS: Options = { strict: false, validateFormats: false, ownProperties: true, logger: false };

/** Throws if the text is not a schema that can be enforced. Without `$schema` it is read as 2020-12. */
export const compileSchema = memoize(1000, (json): ValidateFunction => {
  // `$async` is Ajv's own, and would make every check answer with a promise.
  const { $async: _, ...schema } = JSON.parse(json);
  const draft = String(schema.$schema);
  const Draft = draft.includes("draft-07") ? Ajv : draft.includes("2019-09") ? Ajv2019 : Ajv2020;
  return new Draft(OPTIONS).compile(schema);
});

/** Where `data` first departs from the schema, as a dotted path from `data`, and how. */
export function violationOf(schema: string, data: string): { path: string; problem: string } | undefined {
  const validate = compileSchema(schema);
  const [error] = validate(JSON.parse(data)) ? [] : (validate.errors ?? []);
  if (!error) return undefined;
  const steps = error.instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const { missingProperty, additionalProperty } = error.params;
  const field = missingProperty ?? additionalProperty;
  const problem =
    field === undefined ? error.message : missingProperty === undefined ? "is not allowed" : "is required";
  return { path: ["data", ...steps].concat(field ?? []).join("."), problem: problem ?? "is not valid" };
}
