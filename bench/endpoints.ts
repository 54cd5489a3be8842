import { Api } from "../test/support/api.ts";
import type { System } from "./contenders.ts";

/** Enough to keep the system busy. */
const CREATED_AT_ONCE = 16;

export function accountsNamed(prefix: string, count: number): string[] {
  return Array.from({ length: count }, (_, index) => `${prefix}-${index}`);
}

/** The accounts of every scenario that names no others. */
export const ACCOUNTS = accountsNamed("account", 100);

/** Gives each account `each` endpoints under `receiverUrl`, subscribed to everything, with any further fields. */
export async function createEndpoints(
  system: System,
  receiverUrl: string,
  accounts: string[],
  each = 1,
  fieldsOf: (index: number) => object = () => ({}),
) {
  const [api, key] = [new Api(system.url), system.key];
  const wanted = accounts.flatMap((account) => Array<string>(each).fill(account)).entries();
  const createRest = async () => {
    for (const [index, account] of wanted) {
      const url = `${receiverUrl.replace("*", `${account}-${index}`)}/${account}/${index}`;
      const body = { url, event_types: ["*"], ...fieldsOf(index) };
      const answer = await api.request("POST", "/public/v1/webhook_endpoints", { key, account, body });
      if (answer.status !== 201) throw new Error(`An endpoint was refused: ${answer.text}`);
    }
  };
  await Promise.all(Array.from({ length: CREATED_AT_ONCE }, createRest));
}
