import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import type { PolicyError } from "../rules/outcome.ts";
import { classifyAddress } from "./address.ts";

export interface DestinationPolicy {
  allowHttp: boolean;
  /** Valid CIDRs, allowed although they are not public. */
  allowedNetworks: string[];
  allowedPorts: [from: number, to: number][];
}

/** Below 1024 live mail, SSH and other services that a crafted request could confuse. */
export const DEFAULT_PORTS: DestinationPolicy["allowedPorts"] = [
  [80, 80],
  [443, 443],
  [1024, 65535],
];

export interface Objection {
  error: PolicyError;
  detail: string;
}

/** A URL that passed every check that needs no lookup. */
export interface Destination {
  secure: boolean;
  /** The scheme, hostname and port. Destinations that have the same can share a connection. */
  origin: string;
  /** In punycode, without brackets or a final dot. */
  hostname: string;
  /** The hostname is an IP address, and has been checked. */
  literal: boolean;
  port: number;
  hostHeader: string;
  path: string;
}

const NETWORKS_HINT = "The operator can allow its network with RELAY_ALLOWED_NETWORKS.";

export function checkUrl(text: string, policy: DestinationPolicy): Destination | Objection {
  // Not `URL.canParse`, which on Node 20 misreads accented letters once it has been optimised.
  const url = URL.parse(text);
  // The URL parser would silently drop a tab or a line break from the middle.
  if (!url || /\p{Cc}/u.test(text.trim())) {
    return {
      error: "invalid_url",
      detail: "The URL is not valid. Write it like https://example.com/webhooks.",
    };
  }
  const secure = url.protocol === "https:";
  if (!secure && !(url.protocol === "http:" && policy.allowHttp)) {
    const hint = url.protocol === "http:" ? " The operator can allow http with RELAY_ALLOW_HTTP=true." : "";
    return { error: "blocked_protocol", detail: `The URL must start with https://.${hint}` };
  }
  if (url.username || url.password) {
    return { error: "credentials_in_url", detail: "The URL must not contain a user name or password." };
  }
  const port = Number(url.port || (secure ? 443 : 80));
  if (!policy.allowedPorts.some(([from, to]) => port >= from && port <= to)) {
    const detail = `Port ${port} is not allowed. The operator can allow it with RELAY_ALLOWED_PORTS.`;
    return { error: "blocked_port", detail };
  }
  // The parser has already turned forms such as 2130706433 and 127.1 into a plain address.
  const hostname = url.hostname.replace(/^\[|\]$|\.$/g, "");
  const literal = isIP(hostname) !== 0;
  if (literal && !isAllowed(hostname, policy)) {
    const detail = `The address ${hostname} is not public (${classifyAddress(hostname)}). ${NETWORKS_HINT}`;
    return { error: "blocked_target", detail };
  }
  const origin = `${url.protocol}//${hostname}:${port}`;
  return { secure, origin, hostname, literal, port, hostHeader: url.host, path: strictPath(url) };
}

/** The URL parser leaves `|`, `[`, `{`, `^` and a stray `%` as they are. RFC 3986 and strict servers do not. */
function strictPath({ pathname, search }: URL): string {
  return (pathname + search).replace(/[^\w.~!$&'()*+,;=:@/?%-]|%(?![\da-f]{2})/gi, encodeURIComponent);
}

/** A slip that leaves a valid URL, but not the one that was meant. Only a save looks for these. */
export function checkTyping(text: string): Objection | undefined {
  const [unseen] = /[\p{Cf}\p{Default_Ignorable_Code_Point}]|(?! )\p{Z}/u.exec(text) ?? [];
  if (unseen) {
    const name = `U+${unseen.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
    const detail = `The URL holds the invisible character ${name}. Remove it, or if it is meant, write ${encodeURIComponent(unseen)}.`;
    return { error: "invalid_url", detail };
  }
  const [doubled] = /^https?:\/*https?(?::\/*|\/\/)(?!\d+(?:\/|$))/i.exec(text) ?? [];
  if (doubled) {
    return { error: "invalid_url", detail: `The URL has its scheme twice: ${doubled}. Remove one.` };
  }
  return undefined;
}

/** Customers read the refusal, so it does not say what the name resolved to. */
export function checkAddresses(
  hostname: string,
  addresses: readonly string[],
  policy: DestinationPolicy,
): Objection | undefined {
  if (addresses.every((address) => isAllowed(address, policy))) return undefined;
  const detail = `${hostname} resolves to an address that is not public. ${NETWORKS_HINT}`;
  return { error: "blocked_target", detail };
}

function isAllowed(text: string, { allowedNetworks }: DestinationPolicy): boolean {
  if (!classifyAddress(text)) return true;
  const address = ipaddr.process(text);
  return allowedNetworks.some((cidr) => {
    const [network, bits] = ipaddr.parseCIDR(cidr);
    return network.kind() === address.kind() && address.match(network, bits);
  });
}
