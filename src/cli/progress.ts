/** With its label and counts, the line fits 80 columns. */
const BAR_CELLS = 24;

/** Draws over the last bar, on a terminal only. */
export function showProgress(label: string, done: number, total?: number): void {
  const count = done.toLocaleString("en");
  redraw(
    total ? `${label} ${bar(done / total)} ${count} of ${total.toLocaleString("en")}` : `${label} ${count}`,
  );
}

function bar(fraction: number): string {
  return "█".repeat(Math.floor(BAR_CELLS * Math.min(1, fraction))).padEnd(BAR_CELLS, "░");
}

export function clearProgress(): void {
  redraw("");
}

function redraw(line: string): void {
  const { isTTY, columns } = process.stderr;
  if (isTTY) process.stderr.write(`\r\x1b[K${line.slice(0, (columns || Infinity) - 1)}`);
}
