import { expect } from "vitest";
import { ENDPOINTS } from "../api/helpers.ts";
import type { Api } from "../support/api.ts";

export interface Polled {
  data: { id: string; type: string; timestamp: string; data: unknown }[];
  cursor: string;
}

/** Polls an endpoint as its receiver would, at any node. */
export function pollerOf(node: Api, { id, secret }: { id: string; secret: string }) {
  const ask = (body: object = {}, key = secret) =>
    node.request<Polled>("POST", `${ENDPOINTS}/${id}/poll`, { key, body });
  /** `got` is each event's data. */
  async function poll(body: object = {}) {
    const answer = await ask(body);
    expect(answer.status, answer.text).toBe(200);
    return { got: answer.body.data.map(({ data }) => data), cursor: answer.body.cursor };
  }
  return { ask, poll };
}

export async function publishEach(relay: Api, ...values: unknown[]): Promise<void> {
  for (const data of values) await relay.publish({ data });
}
