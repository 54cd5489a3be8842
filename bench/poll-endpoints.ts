import { createHash } from "node:crypto";
import type { Api } from "../test/support/api.ts";
import type { Database } from "./databases.ts";

export interface PollEndpoint {
  id: string;
  secret: string;
}

export interface PollAnswer {
  data: { id: string }[];
  cursor: string;
}

/** Made from the index, so that it is known in every copy of a seeded database. */
const secretOf = (index: string) => `whsec_${createHash("sha256").update(index).digest("base64")}`;

/** For `createEndpoints`. */
export function pollFields(index: number): object {
  return { kind: "poll", url: null, external_id: `${index}`, secret: secretOf(`${index}`) };
}

/** Of an account whose endpoints were made with `pollFields`. */
export async function pollEndpointsOf(
  database: Pick<Database, "query">,
  account: string,
): Promise<PollEndpoint[]> {
  const rows = await database.query<{ id: string; external_id: string }>(
    `select id, external_id from endpoints where account = '${account}'`,
  );
  return rows.map(({ id, external_id }) => ({ id, secret: secretOf(external_id) }));
}

export function poll(api: Api, { id, secret }: PollEndpoint, body: object) {
  return api.request<PollAnswer>("POST", `/public/v1/webhook_endpoints/${id}/poll`, { key: secret, body });
}
