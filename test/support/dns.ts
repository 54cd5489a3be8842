import { createSocket } from "node:dgram";
import { once } from "node:events";
import ipaddr from "ipaddr.js";

const HEADER_BYTES = 12;
const A = 1;
const AAAA = 28;
const NXDOMAIN = 3;

interface AnswerOptions {
  /** Seconds. The default is 0. */
  ttl?: number;
  /** Leaves queries of this one type unanswered. */
  ignore?: "A" | "AAAA";
}

export interface DnsStub {
  /** `127.0.0.1:port` */
  address: string;
  /** Every question so far, such as `A hooks.test`. */
  queries: string[];
  answer(name: string, addresses: string[] | "silent", options?: AnswerOptions): void;
  close(): Promise<void>;
}

/** A DNS server on loopback. A name that it has not been told about does not exist. A first label of `*` matches any. */
export async function startDnsStub(): Promise<DnsStub> {
  const zone = new Map<string, AnswerOptions & { addresses: string[] | "silent" }>();
  const queries: string[] = [];
  const socket = createSocket("udp4", (query, client) => {
    const { name, type, end } = readQuestion(query);
    const typeName = type === AAAA ? "AAAA" : "A";
    queries.push(`${typeName} ${name}`);
    const entry = zone.get(name) ?? zone.get(name.replace(/^[^.]*/, "*"));
    if (entry?.addresses === "silent" || entry?.ignore === typeName) return;

    const records = (entry?.addresses ?? [])
      .map((address) => ipaddr.parse(address).toByteArray())
      .filter((bytes) => bytes.length === (type === A ? 4 : 16))
      .map((bytes) => record(type, entry?.ttl ?? 0, bytes));
    const flags = [0x81, 0x80 | (entry ? 0 : NXDOMAIN)];
    const header = Buffer.from([...query.subarray(0, 2), ...flags, 0, 1, 0, records.length, 0, 0, 0, 0]);
    socket.send([header, query.subarray(HEADER_BYTES, end), ...records], client.port, client.address);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");

  return {
    address: `127.0.0.1:${socket.address().port}`,
    queries,
    answer: (name, addresses, options) => void zone.set(name.toLowerCase(), { addresses, ...options }),
    close: () => new Promise((resolve) => socket.close(resolve)),
  };
}

function readQuestion(query: Buffer): { name: string; type: number; end: number } {
  const labels: string[] = [];
  let at = HEADER_BYTES;
  for (let length = query.readUInt8(at++); length > 0; length = query.readUInt8(at++)) {
    labels.push(query.toString("ascii", at, at + length));
    at += length;
  }
  return { name: labels.join(".").toLowerCase(), type: query.readUInt16BE(at), end: at + 4 };
}

function record(type: number, ttl: number, address: number[]): Buffer {
  // 0xc0 points back at the name in the question.
  const bytes = Buffer.from([0xc0, HEADER_BYTES, 0, type, 0, 1, 0, 0, 0, 0, 0, address.length, ...address]);
  bytes.writeUInt32BE(ttl, 6);
  return bytes;
}
