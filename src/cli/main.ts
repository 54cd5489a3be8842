#!/usr/bin/env node
import { Command } from "commander";
import { VERSION } from "../runtime/version.ts";
import { SettingError } from "../settings/setting-error.ts";
import { devCommand } from "./dev.ts";
import { serveCommand } from "./serve.ts";

const program = new Command("relay")
  .description("Publish an event once; Relay signs it, delivers it, retries it and logs it.")
  .version(VERSION)
  .addCommand(serveCommand())
  .addCommand(devCommand());

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof SettingError)) throw error;
  program.error(`error: ${error.message}`);
}
