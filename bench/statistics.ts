/** By nearest rank. */
export function percentile(values: number[], percent: number): number {
  const rank = Math.max(1, Math.ceil((values.length * percent) / 100));
  return values.toSorted((a, b) => a - b)[rank - 1] ?? Number.NaN;
}

/** NaN if there are no values. */
export function median(values: number[]): number {
  const middle = (values.length - 1) / 2;
  const central = values.toSorted((a, b) => a - b).slice(Math.floor(middle), Math.ceil(middle) + 1);
  return central.reduce((sum, value) => sum + value, 0) / central.length;
}
