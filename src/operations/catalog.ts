import type { CATALOG_ROUTES } from "../contract/catalog.ts";
import { ownModule } from "../rules/event-types.ts";
import type { Handlers } from "./handler.ts";

export const catalogHandlers: Handlers<typeof CATALOG_ROUTES> = {
  "PUT /admin/v1/event_types/{type}"({ store, now }, { params: { type }, body }) {
    const { module = ownModule(type), description = null, example, schema } = body;
    const texts = { example: example?.text ?? null, schema: schema ? JSON.stringify(schema) : null };
    return store.putEventType({ type, module, description, ...texts }, now);
  },

  "DELETE /admin/v1/event_types/{type}": ({ store }, { params }) => store.deleteEventType(params.type),

  "GET /public/v1/event_types": ({ store, view }, { query }) => store.listEventTypes(view, query),
};
