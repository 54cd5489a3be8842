import type { ACCOUNT_ROUTES } from "../contract/accounts.ts";
import { notFound } from "../rules/refusal.ts";
import type { Context, Handlers } from "./handler.ts";
import { once } from "./once.ts";

export const accountHandlers: Handlers<typeof ACCOUNT_ROUTES> = {
  "GET /admin/v1/accounts": ({ store }, { query }) => store.listAccounts(query),

  "GET /admin/v1/accounts/{id}": (context, { params }) => existingAccount(context, params.id),

  "PUT /admin/v1/accounts/{id}": ({ store, now }, { params, body }) => store.putAccount(params.id, body, now),

  async "DELETE /admin/v1/accounts/{id}"(context, { params }) {
    const { id } = await existingAccount(context, params.id);
    while (await context.store.eraseAccount(id));
    context.scrubDuty.nudge();
  },

  async "GET /admin/v1/accounts/{id}/members"(context, { params, query }) {
    const { id } = await existingAccount(context, params.id);
    return context.store.listMembers(id, query);
  },

  "PUT /admin/v1/accounts/{id}/members/{member}": ({ store, now }, { params, body }) =>
    store.putMember(params.id, params.member, body, now),

  async "DELETE /admin/v1/accounts/{id}/members/{member}"(context, input) {
    const { id: account, member } = input.params;
    const { result } = await once(context, input, "removeMember", async () => ({
      account,
      args: [account, member],
      kept: null,
    }));
    return { id: member, affected_endpoints: result };
  },
};

async function existingAccount({ store }: Context, id: string) {
  const account = await store.findAccount(id);
  if (!account) throw notFound("account");
  return account;
}
