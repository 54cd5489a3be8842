import ipaddr from "ipaddr.js";

export type ForbiddenReason =
  "loopback" | "private" | "link-local" | "carrier NAT" | "multicast" | "reserved";

/** By ipaddr.js's names. Any other special range is reserved. */
const REASONS: Record<string, ForbiddenReason> = {
  loopback: "loopback",
  private: "private",
  uniqueLocal: "private",
  deprecatedSiteLocal: "private",
  linkLocal: "link-local",
  carrierGradeNat: "carrier NAT",
  multicast: "multicast",
};

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR("2000::/3");
const NAT64 = ipaddr.IPv6.parseCIDR("64:ff9b::/96");

/** In a public range, yet on every Azure machine it leads to the host's own agent. */
const AZURE_PLATFORM = "168.63.129.16";

/** Why an IP address is not public, or undefined if it is. */
export function classifyAddress(text: string): ForbiddenReason | undefined {
  const address = ipaddr.process(text);
  if (address instanceof ipaddr.IPv6) {
    const wrapped = wrappedAddresses(address);
    if (wrapped) return wrapped.map((bytes) => classifyAddress(bytes.join("."))).find(Boolean);
  }
  const range = address.range();
  if (range !== "unicast") return REASONS[range] ?? "reserved";
  const isPublic =
    address instanceof ipaddr.IPv6 ? address.match(GLOBAL_UNICAST) : address.toString() !== AZURE_PLATFORM;
  return isPublic ? undefined : "reserved";
}

/** The IPv4 addresses that a gateway or tunnel would carry the packets to. */
function wrappedAddresses(address: ipaddr.IPv6): number[][] | undefined {
  const bytes = address.toByteArray();
  if (address.match(NAT64)) return [bytes.slice(12)];
  const range = address.range();
  if (range === "6to4") return [bytes.slice(2, 6)];
  // Teredo holds its server's address, and its client's with every bit flipped.
  if (range === "teredo") return [bytes.slice(4, 8), bytes.slice(12).map((byte) => byte ^ 0xff)];
  return undefined;
}
