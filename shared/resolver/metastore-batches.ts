interface Batch<Result> {
  keys: Set<string>;
  result: Promise<Result>;
}

/**
 * Runs one `load` at a time. Callers that arrive during one share the next, so a burst costs a few loads,
 * and no answer was read before it was asked for.
 */
export function inBatches<Result>(
  load: (keys: string[]) => Promise<Result>,
  maxKeys: number,
): (key: string) => Promise<Result> {
  let gathering: Batch<Result> | undefined;
  let previous: Promise<unknown> = Promise.resolve();

  function queueBatch(): Batch<Result> {
    const keys = new Set<string>();
    const result = previous.then(() => {
      if (gathering?.keys === keys) gathering = undefined;
      return load([...keys]);
    });
    previous = Promise.allSettled([result]);
    return { keys, result };
  }

  return (key: string): Promise<Result> => {
    if (!gathering || gathering.keys.size >= maxKeys) gathering = queueBatch();
    gathering.keys.add(key);
    return gathering.result;
  };
}
