import { createCertificateAuthority } from "../../test/support/certificates.ts";
import { CONTENDERS } from "../contenders.ts";
import { DATABASES } from "../databases.ts";
import { Load, RUN_MS } from "../load.ts";
import { scenario } from "../scenario.ts";

export const https = scenario({
  title: "HTTPS receivers",
  columns: { rate: "Deliveries/s" },
  contenders: CONTENDERS,
  usual: DATABASES,
  async measure(run) {
    const authority = createCertificateAuthority();
    run.defer(authority.remove);
    const env = { NODE_EXTRA_CA_CERTS: authority.caFile };
    const load = await Load.fresh(run, { certificate: authority.issue("localhost"), env });
    return { rate: await load.rate({ ms: run.bench.scaled(RUN_MS) }) };
  },
});
