import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface KeyPair {
  key: string;
  cert: string;
}

export interface CertificateAuthority {
  /** For `NODE_EXTRA_CA_CERTS`, which Node reads only when a process starts. */
  caFile: string;
  /** The same in PEM. */
  ca: string;
  /** It is valid now, or else only on the first day of `year`. */
  issue(hostname: string, options?: { year?: number }): KeyPair;
  selfSigned(hostname: string): KeyPair;
  remove(): void;
}

const NEW_KEY = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes";

const CA_CONFIG = `
[ca]
default_ca = test
[test]
database = index.txt
new_certs_dir = .
certificate = ca.pem
private_key = ca.key
rand_serial = yes
unique_subject = no
default_md = sha256
copy_extensions = copy
policy = names
[names]
commonName = supplied
`;

/** A throwaway authority, made with the openssl command. */
export function createCertificateAuthority(): CertificateAuthority {
  const folder = mkdtempSync(join(tmpdir(), "relay-certificates-"));
  const openssl = (command: string) =>
    execFileSync("openssl", command.split(" "), { cwd: folder, stdio: "pipe" });
  const read = (file: string) => readFileSync(join(folder, file), "utf8");
  const leaf = (name: string) =>
    `${NEW_KEY} -keyout leaf.key -subj /CN=${name} -addext subjectAltName=DNS:${name}`;

  writeFileSync(join(folder, "ca.cnf"), CA_CONFIG);
  writeFileSync(join(folder, "index.txt"), "");
  openssl(`req -x509 ${NEW_KEY} -keyout ca.key -out ca.pem -subj /CN=relay-test-ca -days 2`);

  return {
    caFile: join(folder, "ca.pem"),
    ca: read("ca.pem"),
    issue(hostname, { year } = {}) {
      const validity = year ? `-startdate ${year}0101000000Z -enddate ${year}0102000000Z` : "-days 2";
      openssl(`req -new ${leaf(hostname)} -out leaf.csr`);
      openssl(`ca -batch -notext -config ca.cnf -in leaf.csr -out leaf.pem ${validity}`);
      return { key: read("leaf.key"), cert: read("leaf.pem") };
    },
    selfSigned(hostname) {
      openssl(`req -x509 ${leaf(hostname)} -out leaf.pem -days 2`);
      return { key: read("leaf.key"), cert: read("leaf.pem") };
    },
    remove: () => rmSync(folder, { recursive: true }),
  };
}
