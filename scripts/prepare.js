// npm runs this before it packs Relay, when it installs Relay from git, and after `npm ci` in a clone.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, rmSync, unlinkSync } from "node:fs";
import { join } from "node:path";

function npm(...args) {
  const options = { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] };
  return execFileSync(process.execPath, [process.env.npm_execpath, ...args], options).trim();
}

// For `npm install --global git+…`, npm builds in a temporary clone, but passes --global down. That links
// the clone into the place meant for the package, and the install would vanish with the clone.
// Bundling one dependency (see package.json) makes npm wait for this before it unpacks the others there.
if (process.env._PACOTE_NO_PREPARE_ && process.env.npm_config_global === "true") {
  const place = join(npm("root", "--global"), process.env.npm_package_name);
  if (existsSync(place) && realpathSync(place) === realpathSync(".")) {
    unlinkSync(place);
    mkdirSync(place);
  }
}

// A global install also comes here without the compiler.
if (!existsSync("node_modules/typescript")) {
  const here = ["--global=false", "--location=project", `--prefix=${process.cwd()}`];
  npm("install", ...here, "--include=dev", "--ignore-scripts", "--no-save", "--no-audit");
}

// The compiler never deletes the output of a source file that has gone.
rmSync("dist", { recursive: true, force: true });
// To stderr, because a script may be reading what `npm pack` prints.
console.error(npm("run", "build"));
