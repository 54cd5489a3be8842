export const MIB = 1024 * 1024;

/** The limits of the public contract. */
export const LIMITS = {
  dataBytes: MIB,
  dataDepth: 256,
  batchEvents: 1000,
  batchBytes: 10 * MIB,
  batchDeliveries: 50_000,
  endpointsPerAccount: 1000,
  urlLength: 2048,
  requestsPerSecond: 200,
} as const;
