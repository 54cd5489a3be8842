/** Registers a clean-up, to run when the scope ends. The last one registered runs first. */
export type Defer = (cleanUp: () => unknown) => void;

export async function scoped<T>(work: (defer: Defer) => Promise<T>): Promise<T> {
  const cleanUps: (() => unknown)[] = [];
  try {
    return await work((cleanUp) => cleanUps.unshift(cleanUp));
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
