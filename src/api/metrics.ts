import type { FastifyInstance } from "fastify";
import { METRICS_TYPE, scraper } from "../metrics/scrape.ts";
import type { Services } from "../operations/handler.ts";
import type { Authenticator } from "./authentication.ts";

export function serveMetrics(app: FastifyInstance, services: Services, authenticator: Authenticator): void {
  const scrape = scraper(services);
  app.get("/metrics", async (request, reply) => {
    await authenticator.authenticate(request, "metrics");
    reply.type(METRICS_TYPE).header("cache-control", "no-store");
    return scrape();
  });
}
