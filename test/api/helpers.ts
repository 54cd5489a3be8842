import { expect } from "vitest";
import type { Answer, Api, Page } from "../support/api.ts";

export const PUBLISH = "/admin/v1/events";
export const BATCH = "/admin/v1/events/batch";
export const PROFILES = "/admin/v1/profiles";
export const ENDPOINTS = "/public/v1/webhook_endpoints";
export const EVENTS = "/public/v1/events";
export const DELIVERIES = "/public/v1/deliveries";

/** For endpoints that are saved but never sent to. */
export const UNUSED_URL = "http://127.0.0.1:9000/hooks";

const STATUSES: Record<string, number> = {
  unauthorized: 401,
  permission_missing: 403,
  plan_feature_unavailable: 403,
  resource_not_found: 404,
  rate_limited: 429,
  conflict: 409,
  payload_too_large: 413,
};

/** Checks the whole error form, and that the message holds `words`. */
export function expectRefusal(
  answer: Answer<unknown>,
  code: string,
  param: string | null = null,
  words = "",
) {
  expect.soft({ status: answer.status, body: answer.body }).toEqual({
    status: STATUSES[code] ?? 400,
    body: { error: { code, param, message: expect.stringContaining(words) } },
  });
}

export function event(fields: object = {}) {
  return { account: "acme", type: "invoice.paid", data: { amount: 4200 }, ...fields };
}

/** A publish body with `data` written exactly so. */
export function rawEvent(data: string): string {
  return `{"account":"acme","type":"invoice.paid","data":${data}}`;
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** The ids on one page of a list. */
export async function listed(relay: Api, path: string, account?: string): Promise<string[]> {
  const answer = await relay.request<Page<{ id: string }>>("GET", path, { account });
  expect(answer.status, answer.text).toBe(200);
  return answer.body.data.map(({ id }) => id);
}

/** Follows a list's cursors to its end. */
export async function allPages<Item>(relay: Api, path: string, limit: number): Promise<Page<Item>[]> {
  const pages: Page<Item>[] = [];
  for (let rest: string | null = ""; rest !== null; ) {
    const answer: Answer<Page<Item>> = await relay.request(
      "GET",
      `${path}${path.includes("?") ? "&" : "?"}limit=${limit}${rest}`,
    );
    expect(answer.status, answer.text).toBe(200);
    pages.push(answer.body);
    rest = answer.body.next_cursor && `&cursor=${answer.body.next_cursor}`;
  }
  return pages;
}
