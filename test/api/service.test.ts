import { expect, test } from "vitest";
import { ROUTES } from "../../src/contract/routes.ts";
import { databases, startRelay } from "../support/relay.ts";
import { ENDPOINTS, EVENTS, PUBLISH } from "./helpers.ts";

test.each(databases)("/healthz and /readyz need no key on %s", async (database) => {
  const relay = await startRelay({ database });
  for (const path of ["/healthz", "/readyz"]) {
    expect(await relay.request("GET", path, { key: null })).toMatchObject({
      status: 200,
      body: { status: "ok" },
    });
  }
});

test("/openapi.json describes every route as a caller sees it", async () => {
  const relay = await startRelay();
  type Document = { paths: Record<string, Record<string, { parameters?: object[] }>> };
  const { paths } = (await relay.request<Document>("GET", "/openapi.json", { key: null })).body;
  const described = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  expect(described.sort()).toEqual(
    [...Object.keys(ROUTES), "GET /healthz", "GET /readyz", "GET /metrics"].sort(),
  );

  const json = (schema: object) => ({ content: { "application/json": { schema } } });
  expect(paths[PUBLISH]?.post).toMatchObject({
    requestBody: {
      required: true,
      ...json({ required: ["account", "type", "data"], additionalProperties: false }),
    },
    responses: { 202: json({ properties: { created_at: { type: "string", format: "date-time" } } }) },
  });
  expect(paths[`${ENDPOINTS}/{id}/secret/rotate`]?.post).toMatchObject({ requestBody: { required: false } });
  expect(paths[EVENTS]?.get?.parameters).toContainEqual({
    name: "limit",
    in: "query",
    schema: { type: "integer", minimum: 1, maximum: 250, default: 50 },
  });
});
