import os from "node:os";
import type { ContenderName } from "./contenders.ts";
import { DATA_BYTES } from "./events.ts";
import { CONNECTIONS, ENDPOINTS } from "./throughput.ts";

/** A Markdown table of each contender's median rate, with the method and the hardware. */
export function report(rates: Map<ContenderName, number[]>, events: number): string {
  const baseline = rates.get("forwarder");
  const rows = [...rates].map(([name, runs]) => [
    name,
    whole(median(runs)),
    baseline ? (median(runs) / median(baseline)).toFixed(2) : "",
    runs.map(whole).join(" / "),
  ]);
  return [
    "",
    table(["Contender", "Deliveries/s (median)", "Of the forwarder", "Runs"], rows),
    "",
    `${whole(events)} events of ${whole(DATA_BYTES)} bytes a run, one publish a request, ${CONNECTIONS} connections, ${ENDPOINTS} endpoints, default durability.`,
    `Every process shares ${os.availableParallelism()} cores (${os.cpus()[0]?.model}, ${os.arch()}) and ${whole(os.totalmem() / 2 ** 30)} GiB; ${os.type()}, Node.js ${process.version}, data in ${os.tmpdir()}.`,
  ].join("\n");
}

function table(header: string[], rows: string[][]): string {
  const widths = header.map((title, i) => Math.max(title.length, ...rows.map((row) => row[i]?.length ?? 0)));
  return [header, widths.map((width) => "-".repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i] ?? 0)).join(" | ")} |`)
    .join("\n");
}

function median(values: number[]): number {
  const middle = (values.length - 1) / 2;
  const central = values.toSorted((a, b) => a - b).slice(Math.floor(middle), Math.ceil(middle) + 1);
  return central.reduce((sum, value) => sum + value) / central.length;
}

function whole(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}
