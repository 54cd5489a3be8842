// Work in storage is measured in rows, so that it can be cut into pieces that each take a few milliseconds.

/** Writing or deleting this much data costs about as much as one small row. */
export const BYTES_PER_ROW = 4096;

export function rowsOf(event: { data: string }): number {
  return 1 + Math.floor(event.data.length / BYTES_PER_ROW);
}

/** The memory that an event takes while it waits for storage, besides its data. */
export const WAITING_EVENT_BYTES = 2048;
