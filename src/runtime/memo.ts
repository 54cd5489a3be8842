/** Remembers a pure function's answers, and forgets them all once it has `most`. */
export function memoize<T>(most: number, compute: (key: string) => T): (key: string) => T {
  const answers = new Map<string, T>();
  return (key) => {
    if (!answers.has(key)) {
      if (answers.size >= most) answers.clear();
      answers.set(key, compute(key));
    }
    return answers.get(key) as T;
  };
}
