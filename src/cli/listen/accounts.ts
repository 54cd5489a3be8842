import { type Relay, RelayError } from "../../client/index.ts";
import { OPERATOR_ACCOUNT } from "../../rules/notices.ts";
import { CliError } from "../cli-error.ts";

/** `created_at` tells an account that was erased and has come back from the one before. */
export interface Followed {
  id: string;
  created_at?: string;
}

/** Each gets an endpoint that its customer can see, which suits only a server for development. */
const MOST_ACCOUNTS = 20;

/** Those that exist by now. An inbox in any other would create it, and a mistyped account would stay for good. */
export async function accountsToFollow(
  relay: Relay,
  { account, isOperator }: { account: string | null; isOperator: boolean },
): Promise<Followed[]> {
  if (account === null) {
    const { data, has_more } = await relay.accounts.list({ limit: MOST_ACCOUNTS });
    if (!has_more) return data;
    throw new CliError(`This server has more than ${MOST_ACCOUNTS} accounts. Name one with --account.`);
  }
  if (!isOperator || account === OPERATOR_ACCOUNT) return [{ id: account }];
  try {
    return [await relay.accounts.get(account)];
  } catch (error) {
    if (error instanceof RelayError && error.code === "resource_not_found") return [];
    throw error;
  }
}
