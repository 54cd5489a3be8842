#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { SettingError } from "../settings/setting-error.ts";
import { devCommand } from "./dev.ts";
import { serveCommand } from "./serve.ts";

const { version, description } = createRequire(import.meta.url)("../../package.json");

const program = new Command("relay")
  .description(description)
  .version(version)
  .addCommand(serveCommand())
  .addCommand(devCommand());

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SettingError)) throw error;
  program.error(`error: ${error.message}`);
}
