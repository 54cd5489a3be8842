/** Stops the start. The message is one line that names the setting and never repeats a secret. */
export class SettingError extends Error {
  override readonly name = "SettingError";
}
