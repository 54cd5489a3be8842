// Run by `sendFromChild`: sends to each URL in turn, from `senders` loops at once, and prints the outcomes.
import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import type { Outcome } from "../../src/rules/outcome.ts";
import { systemClock } from "../../src/runtime/clock.ts";
import { DirectSender } from "../../src/sending/sender.ts";
import { idleAllowed } from "../../src/sending/threads.ts";
import { LOOPBACK, requestFor } from "./request.ts";

const { dnsServer, urls, exhaustDescriptors, senders = 1 } = JSON.parse(process.argv[2] ?? "");
const settings = { policy: LOOPBACK, dnsServers: [dnsServer], mostIdle: idleAllowed() };
const sender = new DirectSender(settings, systemClock);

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

const outcomes: (Outcome | undefined)[] = [];
async function sendInTurn(): Promise<void> {
  for (const url of urls) {
    outcomes.push(await sender.send(requestFor(url)));
  }
}
await Promise.all(Array.from({ length: senders }, sendInTurn));
for (const descriptor of held) closeSync(descriptor);
sender.close();
console.log(JSON.stringify(outcomes));
