import { randomInt, randomUUID } from "node:crypto";

export const DATA_BYTES = 1024;

/** Room for any run's count. Sequences are padded so that every event has the same size. */
export const SEQUENCE_DIGITS = 9;

const invoice = {
  id: "in_1PqK8mLk2x9RtYw4",
  status: "paid",
  currency: "eur",
  total: 17_850,
  paid_at: "2025-03-14T09:26:53Z",
  customer: {
    id: "cus_Qh7Vn3sB5dZe1a",
    email: "billing@example.com",
    address: { line1: "Rua Augusta 100", city: "Lisbon", postal_code: "1100-053", country: "PT" },
  },
  lines: ["Team plan", "Extra seats", "Storage", "Priority support"].map((description, index) => ({
    id: `il_1PqK8mLk2x9RtY0${index}`,
    description,
    quantity: index + 1,
    unit_amount: 1450,
    tax_rate: 0.23,
    period: { start: 1_741_944_413, end: 1_744_622_813 },
  })),
};

function data(sequence: string, memo: string): string {
  return JSON.stringify({ sequence, ...invoice, memo });
}

const placeholder = "#".repeat(SEQUENCE_DIGITS);
const memo = "".padEnd(DATA_BYTES - data(placeholder, "").length, "Thank you for your business. ");
export const [beforeSequence, afterSequence] = data(placeholder, memo).split(placeholder);

export function dataOf(sequence: number): string {
  return beforeSequence + `${sequence}`.padStart(SEQUENCE_DIGITS, "0") + afterSequence;
}

/** The body that publishes the event with this number. */
export function event(account: string, sequence: number): string {
  return eventWith(account, dataOf(sequence));
}

/** The same with three tags: one of its own, one of a few thousand, and one that all share. Like keys, they are random. */
export function taggedEvent(account: string, sequence: number): string {
  const tags = [`order:${randomUUID()}`, `user:${randomInt(5000)}`, "region:eu"];
  return `{"tags":${JSON.stringify(tags)},${event(account, sequence).slice(1)}`;
}

/** The idempotency key is random, because keys that rise in order would be cheaper to index than real ones. */
export function eventWith(account: string, json: string, type = "invoice.paid"): string {
  return `{"account":"${account}","type":"${type}","idempotency_key":"${randomUUID()}","data":${json}}`;
}

export function batchOf(events: string[]): string {
  return `{"events":[${events}]}`;
}

export function sequenceOf(webhookBody: string): number | undefined {
  const match = /"sequence":"(\d+)"/.exec(webhookBody);
  return match ? Number(match[1]) : undefined;
}
