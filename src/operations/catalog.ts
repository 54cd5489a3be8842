import type { CATALOG_ROUTES } from "../contract/catalog.ts";
import { ownModule } from "../rules/event-types.ts";
import { Refusal } from "../rules/refusal.ts";
import { compileSchema, violationOf } from "../rules/schemas.ts";
import type { Handlers } from "./handler.ts";

export const catalogHandlers: Handlers<typeof CATALOG_ROUTES> = {
  "PUT /admin/v1/event_types/{type}"({ store, now }, { params: { type }, body }) {
    const { module = ownModule(type), description = null, example, schema, enforce_schema } = body;
    const texts = { example: example?.text ?? null, schema: schema ? JSON.stringify(schema) : null };
    if (enforce_schema) checkEnforceable(texts);
    return store.putEventType({ type, module, description, enforce_schema, ...texts }, now);
  },

  "DELETE /admin/v1/event_types/{type}": ({ store }, { params }) => store.deleteEventType(params.type),

  "GET /public/v1/event_types": ({ store, view }, { query }) => store.listEventTypes(view, query),
};

function checkEnforceable({ schema, example }: Record<"schema" | "example", string | null>): void {
  if (schema === null) throw new Refusal("invalid_request", "enforce_schema needs a schema.", "schema");
  try {
    compileSchema(schema);
  } catch (error) {
    throw new Refusal(
      "invalid_request",
      `The schema cannot be enforced: ${(error as Error).message}`,
      "schema",
    );
  }
  // The API shows a missing example as null, and an entry that is read and saved again sends that back.
  const violation = example !== null && example !== "null" && violationOf(schema, example, "example");
  if (violation) {
    const { path, problem } = violation;
    throw new Refusal("invalid_request", `${path} ${problem}, by the type's own schema.`, path);
  }
}
