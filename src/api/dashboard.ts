import { fileURLToPath } from "node:url";
import { type SendOptions, send } from "@fastify/send";
import type { FastifyInstance, FastifyReply } from "fastify";
import type { Settings } from "../settings/settings.ts";

/** The same folder whether this file runs from src or from dist. */
const BUILT = fileURLToPath(new URL("../../dist/dashboard", import.meta.url));

const PAGE_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

/** Opened by itself, an SVG is a document on Relay's origin. It keeps its looks and runs nothing. */
const LOGO_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox";

/** Relative, so that it also holds behind a proxy that adds a path. */
const LOGO_URL = "branding/logo";

/** The dashboard routes by its URL's fragment, so it is one page, its assets and the operator's branding. */
export async function serveDashboard(app: FastifyInstance, { settings }: { settings: Settings }) {
  const { frameAncestors, brandName, brandLogo, brandAccent, appUrl } = settings;
  const headers = {
    "content-security-policy": `${PAGE_POLICY}; frame-ancestors ${frameAncestors.join(" ") || "'none'"}`,
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
  };
  app.addHook("onRequest", async (_request, reply) => {
    reply.headers(headers);
  });

  app.get("/", (_request, reply) => sendBuilt(reply, "index.html", { cacheControl: false }));
  // An asset's name holds a hash of its content.
  app.get<{ Params: { file: string } }>("/assets/:file(^\\w[\\w.-]{0,200}$)", ({ params }, reply) =>
    sendBuilt(reply, `assets/${params.file}`, { maxAge: "1y", immutable: true }),
  );

  app.get("/branding.json", () => ({
    name: brandName,
    logo: brandLogo ? LOGO_URL : null,
    accent: brandAccent ?? null,
    app_url: appUrl,
  }));
  if (brandLogo) {
    app.get(`/${LOGO_URL}`, (_request, reply) =>
      reply.type(brandLogo.type).header("content-security-policy", LOGO_POLICY).send(brandLogo.bytes),
    );
  }
}

async function sendBuilt(reply: FastifyReply, path: string, options: SendOptions) {
  const found = await send(reply.request.raw, path, { ...options, root: BUILT });
  if (found.type === "file") return reply.code(found.statusCode).headers(found.headers).send(found.stream);
  if (found.type === "error" && found.statusCode !== 404) throw found.metadata.error;
  return reply.callNotFound();
}
