import type { Engine } from "../engine/engine.ts";
import { type Keyring, UnknownKeyError } from "../runtime/keyring.ts";
import { SettingError } from "../settings/setting-error.ts";
import type { Replacement, SealingTable } from "../store/config/secrets.ts";

type SecretEngine = Pick<
  Engine,
  "keyCheck" | "setKeyCheck" | "sealedWithOtherKeys" | "replaceCredentials" | "replaceMemos"
>;

const BATCH = 500;

/** Checks that the encryption keys are the right ones, and moves every secret to the newest. */
export async function resealSecrets(engine: SecretEngine, keyring: Keyring): Promise<void> {
  async function reseal(table: SealingTable, replace: (replacements: Replacement[]) => Promise<unknown>) {
    for (let after: string | undefined = ""; after !== undefined; ) {
      const rows = await engine.sealedWithOtherKeys(table, keyring.newest, after, BATCH);
      await replace(rows.map(({ id, sealed: from }) => ({ id, from, to: keyring.seal(keyring.open(from)) })));
      after = rows[BATCH - 1]?.id;
    }
  }

  try {
    keyring.open(await engine.keyCheck(keyring.seal(null)));
    await reseal("endpoints", engine.replaceCredentials);
    await reseal("keyed_calls", engine.replaceMemos);
    await engine.setKeyCheck(keyring.seal(null));
  } catch (error) {
    if (!(error instanceof UnknownKeyError)) throw error;
    throw new SettingError(
      "RELAY_ENCRYPTION_KEY lacks the key that this database's secrets were encrypted with; to change keys, give the new one first and the old one after a comma",
    );
  }
}
