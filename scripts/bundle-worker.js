// Joins the storage threads' code into a few files. Node takes a third of a second to load it as hundreds,
// and a request may be waiting for a thread that starts on demand.

import { readFileSync } from "node:fs";
import { build } from "esbuild";

const kyselyLicense = readFileSync("node_modules/kysely/LICENSE", "utf8");

await build({
  entryPoints: ["src/engine/worker.ts"],
  outdir: "dist/worker",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // Of the dependencies, only Kysely is both slow to load and needed by every thread.
  external: Object.keys(JSON.parse(readFileSync("package.json", "utf8")).dependencies).filter(
    (name) => name !== "kysely",
  ),
  footer: { js: `/* May include Kysely:\n${kyselyLicense}*/` },
});
