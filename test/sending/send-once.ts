// Run by `sendFromChild`: sends to each URL in turn, from `senders` loops at once, and prints the outcomes.
import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import type { Outcome } from "../../src/rules/outcome.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { DEFAULT_PORTS } from "../../src/sending/policy.ts";
import { Sender } from "../../src/sending/sender.ts";

const { dnsServer, urls, exhaustDescriptors, senders = 1 } = JSON.parse(process.argv[2] ?? "");
const policy = { allowHttp: true, allowedNetworks: ["127.0.0.0/8"], allowedPorts: DEFAULT_PORTS };
const sender = new Sender({ policy, dnsServers: [dnsServer], clock: systemClock });

const held: number[] = [];
if (exhaustDescriptors) {
  // Reads the hosts file while that is still possible, so that it is the DNS query that finds no descriptor.
  await sender.check("https://localhost/");
  try {
    while (held.length < 256) held.push(openSync(devNull, "r"));
  } catch {
    // The limit is reached.
  }
}

const outcomes: Outcome[] = [];
async function sendInTurn(): Promise<void> {
  for (const url of urls) {
    outcomes.push(await sender.send({ url, headers: {}, body: Buffer.from("{}"), timeoutMs: 10_000 }));
  }
}
await Promise.all(Array.from({ length: senders }, sendInTurn));
for (const descriptor of held) closeSync(descriptor);
sender.close();
console.log(JSON.stringify(outcomes));
