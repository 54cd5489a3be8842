import * as z from "zod";
import { PATH_PARAM_LENGTH, type Route, takesAccount } from "../contract/route.ts";
import { ROUTES } from "../contract/routes.ts";
import { needsKey } from "../rules/access.ts";
import { VERSION } from "../runtime/version.ts";

const ErrorBody = z.object({
  error: z.object({ code: z.string(), message: z.string(), param: z.string().nullable() }),
});

const ERROR_RESPONSE = { $ref: "#/components/responses/Error" };

const ACCOUNT_HEADER = {
  name: "Relay-Account",
  in: "header",
  description: "The account that the admin key acts for. Without it, the admin key sees every account.",
  schema: { type: "string" },
};

const PATH_PARAM = { type: "string", maxLength: PATH_PARAM_LENGTH };

const METRICS = {
  summary: "Read metrics in Prometheus's text format",
  description: "Permission: metrics",
  tags: ["health"],
  responses: {
    200: { description: "Success", content: { "text/plain": { schema: { type: "string" } } } },
    default: ERROR_RESPONSE,
  },
};

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {
    "/healthz": probe("Check that the process runs"),
    "/readyz": probe("Check that the database takes writes, and that the node is not stopping"),
    "/metrics": { get: METRICS },
  };
  for (const [key, route] of Object.entries<Route>(ROUTES)) {
    const [method = "", path = ""] = key.split(" ");
    paths[path] = { ...paths[path], [method.toLowerCase()]: operation(path, route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Relay", version: VERSION, license: { name: "MIT", identifier: "MIT" } },
    security: [{ key: [] }],
    paths,
    components: {
      securitySchemes: { key: { type: "http", scheme: "bearer" } },
      responses: {
        Error: { description: "A refusal, with what to do about it", content: json(ErrorBody, "output") },
      },
    },
  };
}

function probe(summary: string) {
  const responses = { 200: { description: "Success" }, default: ERROR_RESPONSE };
  return { get: { summary, tags: ["health"], security: [], responses } };
}

function operation(path: string, route: Route): object {
  const pathNames = [...path.matchAll(/\{(\w+)\}/g)].map((match) => match[1]);
  const query = Object.entries(route.query ? (jsonSchema(route.query, "input").properties ?? {}) : {});
  const content = route.response && json(route.response, "output");
  return {
    summary: route.summary,
    description: `Permission: ${route.permission}`,
    tags: [path.split("/")[3]],
    security: needsKey(route.permission) ? undefined : [],
    parameters: [
      ...pathNames.map((name) => ({ name, in: "path", required: true, schema: PATH_PARAM })),
      ...query.map(([name, schema]) => ({ name, in: "query", schema })),
      ...(takesAccount(path, route) ? [ACCOUNT_HEADER] : []),
      ...(route.headers ?? []).map((name) => ({ name, in: "header", schema: { type: "string" } })),
    ],
    requestBody: route.body && {
      required: !route.body.safeParse({}).success,
      content: json(route.body, "input"),
    },
    responses: {
      [route.status]: { description: "Success", content },
      ...(route.or200 && { 200: { description: route.or200, content } }),
      default: ERROR_RESPONSE,
    },
  };
}

function json(schema: z.ZodType, io: "input" | "output") {
  return { "application/json": { schema: jsonSchema(schema, io) } };
}

function jsonSchema(schema: z.ZodType, io: "input" | "output") {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return converted;
}
