import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import { chosenId } from "../contract/fields.ts";
import type { Route } from "../contract/route.ts";
import { ROUTES, type RouteKey } from "../contract/routes.ts";
import { admit } from "../operations/gate.ts";
import type { Context, Services } from "../operations/handler.ts";
import { HANDLERS } from "../operations/handlers.ts";
import type { Caller } from "../rules/access.ts";
import { OPERATOR_ACCOUNT } from "../rules/notices.ts";
import { notFound } from "../rules/refusal.ts";
import { stringifyJson } from "../wire/raw-json.ts";
import type { Authenticator } from "./authentication.ts";
import { readBody, singleValued, validate } from "./input.ts";

const NOTHING = z.strictObject({});
const NO_BYTES = Buffer.alloc(0);
const AccountHeader = z.object({ "Relay-Account": chosenId });

/** Serves every route of the contract in the same steps: authenticate, admit, validate, operate, show. */
export function registerRoutes(app: FastifyInstance, services: Services, authenticator: Authenticator): void {
  app.decorateRequest("caller", null);

  for (const [key, route] of Object.entries<Route>(ROUTES)) {
    const [method = "", path = ""] = key.split(" ");
    const operate = HANDLERS[key as RouteKey] as (context: Context, input: object) => Promise<unknown>;
    app.route({
      method,
      // An event type may hold slashes, so it takes the rest of the path.
      url: path.replace("{type}", "*").replace(/\{(\w+)\}/g, ":$1"),
      bodyLimit: route.maxBytes,
      // Before the body is read, so that a stranger cannot make Relay hold one.
      async onRequest(request) {
        request.setDecorator(
          "caller",
          await authenticator.authenticate(request.headers.authorization, route.permission),
        );
      },
      async handler(request, reply) {
        const bytes = (request.body as Buffer | undefined) ?? NO_BYTES;
        let caller = request.getDecorator<Caller>("caller");
        // A body can be sent slowly, and the key revoked meanwhile.
        if (caller.credential && request.body)
          caller = await authenticator.identify(request.headers.authorization);

        const account = path.startsWith("/public/") ? accountOf(request) : null;
        const params = paramsOf(request, route);
        const { context, endpoint } = await admit(services, route, { caller, method, account, params });
        reply.code(route.status);
        const result = await operate(context, {
          params,
          endpoint,
          bytes,
          query: validate(route.query ?? NOTHING, singleValued(request.query)),
          body: validate(route.body ?? NOTHING, readBody(bytes, route.rawAt)),
          header: (name: string) => request.headers[name.toLowerCase()],
          setStatus: (status: number) => reply.code(status),
        });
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
  if (header === undefined || header === OPERATOR_ACCOUNT) return header ?? null;
  return validate(AccountHeader, { "Relay-Account": header })["Relay-Account"];
}

function paramsOf(request: FastifyRequest, route: Route): object {
  const { "*": type, ...named } = request.params as Record<string, string>;
  const params = type === undefined ? named : { type };
  if (route.params) return validate(route.params, params);
  // No id holds NUL, and PostgreSQL could not be asked about one.
  if (Object.values(params).some((value) => value.includes("\0"))) throw notFound("id");
  return params;
}
