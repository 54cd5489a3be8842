/** Remembers a pure function's answers, and forgets them all once their weights would pass `most`. */
export function memoize<T>(
  most: number,
  compute: (key: string) => T,
  weigh = (_key: string) => 1,
): (key: string) => T {
  const answers = new Map<string, T>();
  let weight = 0;
  return (key) => {
    if (!answers.has(key)) {
      if (weight + weigh(key) > most) {
        answers.clear();
        weight = 0;
      }
      answers.set(key, compute(key));
      weight += weigh(key);
    }
    return answers.get(key) as T;
  };
}
