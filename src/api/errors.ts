import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import type { Logger } from "pino";
import { SECOND } from "../rules/duration.ts";
import { LIMITS, MIB } from "../rules/limits.ts";
import { Refusal, type RefusalCode } from "../rules/refusal.ts";

/** Any other code is a 400. */
const STATUSES: Partial<Record<RefusalCode, number>> = {
  unauthorized: 401,
  permission_missing: 403,
  resource_not_found: 404,
  conflict: 409,
  payload_too_large: 413,
  unavailable: 503,
};

export function errorHandler(log: Logger) {
  let outageLoggedAt = -Infinity;

  return (error: FastifyError | Refusal, request: FastifyRequest, reply: FastifyReply): void => {
    const refusal = error instanceof Refusal ? error : fromFastify(error, request);
    if (!refusal) {
      log.error({ err: error, method: request.method, route: request.routeOptions.url }, "A request failed");
      const message = "Something went wrong inside Relay. Its log has the details.";
      reply.code(500).send({ error: { code: "internal_error", message, param: null } });
      return;
    }
    // An outage fails every request, and one line a second says as much.
    if (refusal.code === "unavailable" && performance.now() - outageLoggedAt > SECOND) {
      outageLoggedAt = performance.now();
      log.warn({ err: refusal }, "Answering 503");
    }
    if (refusal.code === "unavailable") reply.header("retry-after", "1");
    if (refusal.code === "unauthorized") reply.header("www-authenticate", "Bearer");
    reply.code(STATUSES[refusal.code] ?? 400).send({ error: refusal.reason });
  };
}

function fromFastify(error: FastifyError, request: FastifyRequest): Refusal | undefined {
  if (error.code === "FST_ERR_CTP_BODY_TOO_LARGE") {
    const limit =
      request.routeOptions.bodyLimit === LIMITS.batchBytes
        ? `A batch can be at most ${LIMITS.batchBytes / MIB} MiB. Send smaller batches.`
        : `The request is too large: a body, or an event's data, can be at most ${LIMITS.dataBytes / MIB} MiB.`;
    return new Refusal("payload_too_large", limit);
  }
  if (error.code === "FST_ERR_BAD_URL") return noSuchRoute();
  return (error.statusCode ?? 500) < 500 ? new Refusal("invalid_request", error.message) : undefined;
}

export function noSuchRoute(): Refusal {
  return new Refusal(
    "resource_not_found",
    "Nothing is at this method and path. /openapi.json lists the routes.",
  );
}
