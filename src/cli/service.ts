import { constants } from "node:os";
import { Command, Option } from "commander";
import { type Environment, flagOf, SETTINGS, type Setting } from "../settings/settings.ts";

/** npm passes on the Ctrl-C that the terminal already sent us. No finger presses twice this fast. */
const ECHO_MS = 250;

/** `stopRequested` resolves on the first SIGTERM or SIGINT, also one that comes during the start. */
type Service = (env: Environment, stopRequested: Promise<void>) => Promise<void>;

/** A command that runs the server. `service` gets the environment with the flags laid over it. */
export function serviceCommand(name: string, service: Service): Command {
  const settings = Object.values<Setting>(SETTINGS);
  const flags = settings.filter((setting) => !setting.secret).map(optionFor);
  const secrets = settings.filter((setting) => setting.secret);
  const width = Math.max(...secrets.map(({ variable }) => variable.length));
  const secretsHelp = secrets.map(
    ({ variable, description }) => `  ${variable.padEnd(width)}  ${description}`,
  );

  const command = new Command(name);
  for (const { option } of flags) command.addOption(option);
  return command
    .addHelpText("after", ["", "Secrets, from the environment only:", ...secretsHelp].join("\n"))
    .action((given: Record<string, string | true>) => {
      const env = { ...process.env };
      for (const { option, variable } of flags) {
        const value = given[option.attributeName()];
        if (value !== undefined) env[variable] = String(value);
      }
      // The database stays private even in a folder that others may read.
      process.umask(0o077);
      return service(env, stopSignal());
    });
}

function optionFor(setting: Setting): { option: Option; variable: string } {
  const { variable, argument, description } = setting;
  const fallback = setting.default ? `default: ${setting.default}, ` : "";
  const option = new Option(`${flagOf(setting)} ${argument}`, `${description} (${fallback}env: ${variable})`);
  return { option, variable };
}

/** Resolves on the first signal, and ends the process on the second. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    let firstAt: number | undefined;
    for (const signal of ["SIGTERM", "SIGINT"] as const) {
      process.on(signal, () => {
        firstAt ??= performance.now();
        if (performance.now() - firstAt > ECHO_MS) process.exit(128 + constants.signals[signal]);
        resolve();
      });
    }
  });
}
