// npm runs this before it packs Relay, when it installs Relay from git, and after `npm ci` in a clone.

import { execFileSync } from "node:child_process";
import { existsSync, rmSync } from "node:fs";

function npm(...args) {
  // Stdout is left to the outer npm, whose answer a script may be reading.
  execFileSync(process.execPath, [process.env.npm_execpath, ...args], { stdio: ["ignore", 2, 2] });
}

// `npm install --global git+…` comes here without the compiler, and passes its own settings down.
if (!existsSync("node_modules/typescript")) {
  const here = ["--global=false", "--location=project", `--prefix=${process.cwd()}`];
  npm("install", ...here, "--include=dev", "--ignore-scripts", "--no-save", "--no-audit", "--no-fund");
}

// The compiler never deletes the output of a source file that has gone.
rmSync("dist", { recursive: true, force: true });
npm("run", "build");
