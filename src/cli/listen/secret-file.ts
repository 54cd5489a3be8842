import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { generateSecret, secretProblem } from "../../wire/secret.ts";
import { CliError } from "../cli-error.ts";

/** This user's signing secret for one server and account, made on first use. It never reaches the server. */
export function listenSecret(serverUrl: string, account: string | null): string {
  const { XDG_CONFIG_HOME, APPDATA } = process.env;
  const folder = join(XDG_CONFIG_HOME || APPDATA || join(homedir(), ".config"), "relay", "listen");
  const name = JSON.stringify([new URL(serverUrl).href.replace(/\/+$/, ""), account]);
  const file = join(folder, createHash("sha256").update(name).digest("hex"));

  let secret: string;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!existsSync(file)) writeFileSync(file, `${generateSecret()}\n`, { flag: "wx", mode: 0o600 });
    secret = readFileSync(file, "utf8").trim();
  } catch (error) {
    const { message } = error as Error;
    throw new CliError(
      `Could not keep the signing secret (${message}). Set XDG_CONFIG_HOME to a writable folder.`,
    );
  }
  if (secretProblem(secret, "standard")) {
    throw new CliError(`${file} does not hold a signing secret. Delete it to get a new one.`);
  }
  return secret;
}
