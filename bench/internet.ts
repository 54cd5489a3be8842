// What makes loopback look like the internet: a host name for each endpoint, and a certificate that covers them.
import { createCertificateAuthority } from "../test/support/certificates.ts";
import { startDnsStub } from "../test/support/dns.ts";
import type { Bench } from "./bench.ts";

/** In a receiver's URL, each endpoint puts a name of its own in place of the star. */
export const HOSTS = "*.hooks.test";

export function internet(bench: Bench) {
  return bench.once("the internet", async () => {
    const authority = createCertificateAuthority();
    bench.defer(authority.remove);
    const dns = await startDnsStub();
    bench.defer(dns.close);
    dns.answer(HOSTS, ["127.0.0.1"], { ttl: 60 });
    const env = { NODE_EXTRA_CA_CERTS: authority.caFile, RELAY_DNS_SERVERS: dns.address };
    return { certificate: authority.issue(HOSTS), env };
  });
}
