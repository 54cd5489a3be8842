import { describe, expect, test } from "vitest";
import type { Route } from "../../src/contract/route.ts";
import { ROUTES } from "../../src/contract/routes.ts";
import { needsKey } from "../../src/rules/access.ts";
import { databases, PUBLISH_KEY, startRelay } from "../support/relay.ts";
import {
  BATCH,
  DELIVERIES,
  ENDPOINTS,
  EVENTS,
  event,
  expectRefusal,
  PROFILES,
  PUBLISH,
  rawEvent,
  UNUSED_URL,
} from "./helpers.ts";

/** No key of Relay's opens a poll, so that route has tests of its own. */
const routes = Object.entries<Route>(ROUTES)
  .filter(([, route]) => route.permission !== "poll")
  .map(([key, route]) => [...(key.split(" ") as [method: string, path: string]), route] as const);
const withIds = (path: string, id: string) => path.replace(/\{\w+\}/g, id);

describe.each(databases)("bad input on %s", (database) => {
  test("a bad field or filter is named, with what it should be", async () => {
    const relay = await startRelay({ database });
    for (const [fields, param, words] of [
      [{ account: undefined }, "account", "is required"],
      [{ account: 42 }, "account", "must be a string"],
      [{ account: "_relay" }, "account", "reserved"],
      [{ account: "a".repeat(129) }, "account", "1-128"],
      [{ account: "a\0" }, "account", "1-128"],
      [{ type: "a".repeat(201) }, "type", "1-200"],
      [{ type: "a\n" }, "type", "1-200"],
      [{ data: undefined }, "data", "is required"],
      [{ data: undefined, payload: 1 }, "payload", "account, type, data, idempotency_key"],
      [{ ["__proto__"]: {} }, "__proto__", "not known"],
      [{ idempotency_key: "" }, "idempotency_key", "empty"],
      [{ idempotency_key: "a\0" }, "idempotency_key", "NUL"],
      [{ idempotency_key: "\ud800" }, "idempotency_key", "surrogate"],
    ] as const) {
      expectRefusal(
        await relay.request("POST", PUBLISH, { body: event(fields) }),
        "invalid_request",
        param,
        words,
      );
    }
    await relay.publish({
      account: "a".repeat(128),
      type: "a.".repeat(100),
      idempotency_key: "€".repeat(255),
    });

    for (const [fields, param, words] of [
      [{ url: `${UNUSED_URL}\0` }, "url", "NUL"],
      [{ description: "\0" }, "description", "NUL"],
      [{ external_id: "\0" }, "external_id", "NUL"],
      [{ event_types: "*" }, "event_types", "must be an array"],
      [{ event_types: [] }, "event_types", '["*"]'],
      [{ event_types: ["a", "invoice*"] }, "event_types.1", "invoice.*"],
      [{ max_concurrency: 0 }, "max_concurrency", "at least 1"],
      [{ max_concurrency: 1.5 }, "max_concurrency", "must be a whole number"],
      [{ max_concurrency: 1e30 }, "max_concurrency", "at most 1,000"],
      [{ status: "paused" }, "status", "enabled, disabled"],
    ] as const) {
      const body = { url: UNUSED_URL, event_types: ["*"], ...fields };
      expectRefusal(
        await relay.request("POST", ENDPOINTS, { account: "acme", body }),
        "invalid_request",
        param,
        words,
      );
    }

    for (const [query, words] of Object.entries({
      "limit=0": "1 to 250",
      "limit=251": "1 to 250",
      "limit=1.5": "1 to 250",
      "limit=": "1 to 250",
      "limit=many": "1 to 250",
      "cursor=%00": "next_cursor",
      "status=": "pending, succeeded, failed",
      "event_type=%00": "1-200",
      "event_id=%00": "NUL",
      "event_id=a&event_id=b": "once",
      "endpoint_id=": "empty",
      "latest=1": "true or false",
      "updated_after=2026-02-30": "ISO 8601",
      "updated_before=2026-01-31T09:00:00": "with a zone",
      "state=failed": "status",
    })) {
      expectRefusal(
        await relay.request("GET", `${DELIVERIES}?${query}`),
        "invalid_request",
        query.split("=")[0],
        words,
      );
    }
    expectRefusal(await relay.request("GET", `${EVENTS}?type=%00`), "invalid_request", "type");
  });

  test("an id of any shape is a 404 on every route", async () => {
    const relay = await startRelay({ database });
    const ids = [
      "x",
      "ep_0000000000000000000000",
      "%00",
      "%",
      "%ff",
      "%F0%9F%92%A5",
      "a'%22%2F",
      "x".repeat(3000),
    ];
    for (const [method, path] of routes.filter(([method, path]) => method !== "PUT" && path.includes("{"))) {
      const body = path.endsWith("/api_keys/{id}/rotate") ? { mode: "grace" } : undefined;
      const answers = await Promise.all(ids.map((id) => relay.request(method, withIds(path, id), { body })));
      for (const answer of answers) expectRefusal(answer, "resource_not_found");
    }
  });
});

test("unknown routes, filters and fields are refused everywhere", async () => {
  const relay = await startRelay();
  expectRefusal(
    await relay.request("GET", "/public/v1/nothing"),
    "resource_not_found",
    null,
    "/openapi.json",
  );
  expectRefusal(await relay.request("PUT", PUBLISH, { body: "{" }), "resource_not_found");
  expectRefusal(
    await relay.request("GET", `${EVENTS}/${"x".repeat(20_000)}`),
    "invalid_request",
    null,
    "16 KiB",
  );
  const { id } = await relay.createEndpoint({ url: UNUSED_URL });
  for (const [method, template] of routes) {
    const path = withIds(template, id);
    // GitHub decides what its reports hold.
    if (path.startsWith("/hooks/")) continue;
    expectRefusal(await relay.request(method, `${path}?typo=1`), "invalid_request", "typo");
    if (method === "GET") continue;
    expectRefusal(await relay.request(method, path, { body: { typo: 1 } }), "invalid_request", "typo");
  }
});

test("a body that is not a JSON object is refused", async () => {
  const relay = await startRelay();
  const latin1 = Buffer.from(rawEvent('"é"'), "latin1");
  for (const path of [PUBLISH, BATCH, ENDPOINTS]) {
    const send = (body: unknown) => relay.request("POST", path, { body });
    for (const body of ["{", "a=b", "{}{}", rawEvent("01"), rawEvent('"\0"'), rawEvent("[1,]"), latin1]) {
      expectRefusal(await send(body), "invalid_request", null, "JSON in UTF-8");
    }
    for (const body of ["null", "[]", '"text"']) {
      expectRefusal(await send(body), "invalid_request", null, "The body must be an object");
    }
  }
  for (const body of [undefined, ""]) {
    expectRefusal(
      await relay.request("POST", PUBLISH, { body }),
      "invalid_request",
      "account",
      "is required",
    );
  }
});

test("a body is read as JSON whatever its Content-Type", async () => {
  const relay = await startRelay();
  for (const type of [
    "application/x-www-form-urlencoded",
    "text/plain",
    "Application/JSON; charset=UTF-8",
    "json",
    "",
  ]) {
    const headers = { "content-type": type };
    expect.soft((await relay.request("POST", PUBLISH, { body: event(), headers })).status, type).toBe(202);
    expect.soft((await relay.request("PUT", `${PROFILES}/plain`, { headers })).status, type).toBe(200);
  }
});

test("every guarded route needs a key, and the publish key only publishes", async () => {
  const relay = await startRelay();
  for (const [method, template] of routes.filter(([, , route]) => needsKey(route.permission))) {
    const path = withIds(template, "x");
    const anonymous = await relay.request(method, path, { key: null });
    expectRefusal(anonymous, "unauthorized", null, "Authorization: Bearer");
    expect(anonymous.headers["www-authenticate"]).toBe("Bearer");
    expectRefusal(await relay.request(method, path, { key: "wrong" }), "unauthorized", null, "not valid");
    if (path === PUBLISH || path === BATCH) continue;
    expectRefusal(await relay.request(method, path, { key: PUBLISH_KEY }), "permission_missing");
  }
  expectRefusal(await relay.request("GET", EVENTS, { key: "" }), "unauthorized");
  const key = PUBLISH_KEY;
  expect((await relay.request("POST", PUBLISH, { key, body: event() })).status).toBe(202);
  expect((await relay.request("POST", BATCH, { key, body: { events: [event()] } })).status).toBe(202);
});
