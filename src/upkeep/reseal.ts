import { type Keyring, UnknownKeyError } from "../runtime/keyring.ts";
import { SettingError } from "../settings/setting-error.ts";
import type { Store } from "../store/store.ts";

type SecretStore = Pick<Store, "keyCheck" | "setKeyCheck" | "sealedWithOtherKeys" | "replaceCredentials">;

const BATCH = 500;

/** Checks that the encryption keys are the right ones, and moves every secret to the newest. */
export async function resealSecrets(store: SecretStore, keyring: Keyring): Promise<void> {
  try {
    keyring.open(await store.keyCheck(keyring.seal(null)));
    for (let after: string | undefined = ""; after !== undefined; ) {
      const endpoints = await store.sealedWithOtherKeys(keyring.newest, after, BATCH);
      await store.replaceCredentials(
        endpoints.map(({ id, credentials: from }) => ({ id, from, to: keyring.seal(keyring.open(from)) })),
      );
      after = endpoints[BATCH - 1]?.id;
    }
    await store.setKeyCheck(keyring.seal(null));
  } catch (error) {
    if (!(error instanceof UnknownKeyError)) throw error;
    throw new SettingError(
      "RELAY_ENCRYPTION_KEY lacks the key that this database's secrets were encrypted with; to change keys, give the new one first and the old one after a comma",
    );
  }
}
