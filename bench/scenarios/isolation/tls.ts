import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Bench } from "../../bench.ts";
import { atOnce, checkCount } from "../../customer.ts";
import { tempFolder } from "../../databases.ts";
import { event } from "../../events.ts";
import { internet } from "../../internet.ts";
import { COSTLY, ISOLATED, setStage } from "../../isolation.ts";
import { scenario } from "../../scenario.ts";

/** As many certificates with 4,096-bit keys as fit in a field. */
const CHAIN = 8;

/** The largest `tls` that works with the costly receiver, and the authority of its client certificate. */
function largestTls(bench: Bench) {
  return bench.once("the largest tls", async () => {
    const cwd = tempFolder(bench.defer);
    const openssl = (command: string) => promisify(execFile)("openssl", command.split(" "), { cwd });
    const read = (file: string) => readFileSync(join(cwd, file), "utf8");
    // Making a key takes seconds, and certificates that share one are no cheaper to read.
    await openssl("genrsa -out key.pem 4096");
    const chain: string[] = [];
    for (let depth = 0; depth < CHAIN; depth++) {
      const issuer = depth === 0 ? "" : ` -CA ${depth - 1}.pem -CAkey key.pem`;
      await openssl(`req -x509 -key key.pem -subj /CN=link-${depth} -days 2 -out ${depth}.pem${issuer}`);
      chain.unshift(read(`${depth}.pem`));
    }
    const receivers = readFileSync((await internet(bench)).env.NODE_EXTRA_CA_CERTS, "utf8");
    const tls = { ca: chain.join("") + receivers, cert: chain.join(""), key: read("key.pem") };
    return { tls, clientAuthority: read("0.pem") };
  });
}

export const tlsSaves = scenario({
  ...ISOLATED,
  title: "Beside 200 saves at once of `tls`, each with 17 certificates and a 4,096-bit key",
  async measure(run) {
    const endpoints = run.bench.scaled(200);
    const { database, costly, measure } = await setStage(run, {
      name: `${endpoints} hosts`,
      endpoints,
      secure: true,
    });
    const rows = await database.query<{ id: string }>(`select id from endpoints where account = '${COSTLY}'`);
    const body = Buffer.from(JSON.stringify({ tls: (await largestTls(run.bench)).tls }));
    return measure(() =>
      atOnce(endpoints, (index) =>
        costly.call(200, "PATCH", `/public/v1/webhook_endpoints/${rows[index]?.id}`, { body }),
      ),
    );
  },
});

export const tlsHandshakes = scenario({
  ...ISOLATED,
  title: "Beside one event to 200 hosts that are not connected yet, and demand such a client certificate",
  async measure(run) {
    const endpoints = run.bench.scaled(200);
    const { tls, clientAuthority } = await largestTls(run.bench);
    const { costly, costlyArrivals, measure } = await setStage(run, {
      name: `${endpoints} hosts that demand a certificate`,
      endpoints,
      secure: true,
      clientAuthority,
      fieldsOf: () => ({ tls }),
    });
    return measure(async () => {
      checkCount("deliveries", (await costly.publish(event(COSTLY, 0))).deliveries, endpoints);
      await costlyArrivals(endpoints);
    });
  },
});

export const smallTls = scenario({
  ...ISOLATED,
  title: "Beside one event to 500 hosts that are not connected yet, each trusted by one small authority",
  async measure(run) {
    const endpoints = run.bench.scaled(500);
    const ca = readFileSync((await internet(run.bench)).env.NODE_EXTRA_CA_CERTS, "utf8");
    const { costly, costlyArrivals, measure } = await setStage(run, {
      name: `${endpoints} hosts with an authority`,
      endpoints,
      secure: true,
      fieldsOf: () => ({ tls: { ca } }),
    });
    return measure(async () => {
      checkCount("deliveries", (await costly.publish(event(COSTLY, 0))).deliveries, endpoints);
      await costlyArrivals(endpoints);
    });
  },
});
