import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import { chosenId } from "../contract/fields.ts";
import type { Route } from "../contract/route.ts";
import { ROUTES, type RouteKey } from "../contract/routes.ts";
import type { Context, Services } from "../operations/handler.ts";
import { HANDLERS } from "../operations/handlers.ts";
import { notFound } from "../rules/refusal.ts";
import { stringifyJson } from "../wire/raw-json.ts";
import { authenticator } from "./authentication.ts";
import { readBody, singleValued, validate } from "./input.ts";

const NOTHING = z.strictObject({});
const AccountHeader = z.object({ "Relay-Account": chosenId });

/** Serves every route of the contract in the same steps: authenticate, validate, operate, show. */
export function registerRoutes(app: FastifyInstance, services: Services): void {
  const authenticate = authenticator(services.settings);

  for (const [key, route] of Object.entries<Route>(ROUTES)) {
    const [method = "", path = ""] = key.split(" ");
    const operate = HANDLERS[key as RouteKey] as (context: Context, input: object) => Promise<unknown>;
    app.route({
      method,
      url: path.replace(/\{(\w+)\}/g, ":$1"),
      bodyLimit: route.maxBytes,
      // Before the body is read, so that a stranger cannot make Relay hold one.
      onRequest: async (request) => authenticate(request.headers.authorization, route.permission),
      async handler(request, reply) {
        const now = services.clock.now();
        const account = path.startsWith("/public/") ? accountOf(request) : null;
        const view = { account, keptSince: now - services.settings.retentionMs };
        reply.code(route.status);
        const result = await operate(
          { ...services, view, now },
          {
            params: paramsOf(request, route),
            query: validate(route.query ?? NOTHING, singleValued(request.query)),
            body: validate(route.body ?? NOTHING, readBody(request.body as Buffer | undefined, route.rawAt)),
            header: (name: string) => request.headers[name.toLowerCase()],
            setStatus: (status: number) => reply.code(status),
          },
        );
        if (!route.response) return reply.send();
        reply.type("application/json; charset=utf-8").header("cache-control", "no-store");
        return stringifyJson(route.response.parse(result));
      },
    });
  }
}

/** An empty header is refused like any other bad id: it must not mean "every account". */
function accountOf({ headers }: FastifyRequest): string | null {
  const header = headers["relay-account"];
  return header === undefined ? null : validate(AccountHeader, { "Relay-Account": header })["Relay-Account"];
}

function paramsOf({ params }: FastifyRequest, route: Route): unknown {
  if (route.params) return validate(route.params, params);
  // No id holds NUL, and PostgreSQL could not be asked about one.
  if (Object.values(params as object).some((value) => value.includes("\0"))) throw notFound("id");
  return params;
}
