import { hash } from "node:crypto";
import type { Permission } from "../contract/route.ts";
import { Refusal } from "../rules/refusal.ts";
import type { Settings } from "../settings/settings.ts";

/** Keys are looked up by digest, so that the time a lookup takes tells nothing of them. */
const digest = (key: string) => hash("sha256", key);

export function authenticator({ adminKeys, publishKeys }: Settings) {
  const roles = new Map<string, "operator" | "publisher">([
    ...publishKeys.map((key) => [digest(key), "publisher"] as const),
    ...adminKeys.map((key) => [digest(key), "operator"] as const),
  ]);

  return (authorization: string | undefined, permission: Permission): void => {
    const key = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    if (!key) throw new Refusal("unauthorized", "Send a key in the header Authorization: Bearer <key>.");
    const role = roles.get(digest(key));
    if (!role) throw new Refusal("unauthorized", "This key is not valid. Check that it was copied whole.");
    if (role === "publisher" && permission !== "publish") {
      throw new Refusal("permission_missing", "The publish key can only publish. Use the admin key.");
    }
  };
}
