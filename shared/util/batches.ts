interface Batch<Key, Result> {
  keys: Set<Key>;
  result: Promise<Result>;
}

/**
 * Runs one `load` at a time. Callers that arrive during one share the next, so a burst costs a few loads, and no result
 * is older than its request. A `load` that never yields needs `linger` to let other callers join it.
 */
export function inBatches<Key, Result>(
  load: (keys: Key[]) => Promise<Result>,
  maxKeys: number,
  linger?: () => Promise<unknown>,
): (key: Key) => Promise<Result> {
  let gathering: Batch<Key, Result> | undefined;
  let previous: Promise<unknown> = Promise.resolve();

  function queueBatch(): Batch<Key, Result> {
    const keys = new Set<Key>();
    const result = (linger ? previous.then(() => linger()) : previous).then(() => {
      if (gathering?.keys === keys) gathering = undefined;
      return load([...keys]);
    });
    previous = Promise.allSettled([result]);
    return { keys, result };
  }

  return (key: Key): Promise<Result> => {
    if (!gathering || gathering.keys.size >= maxKeys) gathering = queueBatch();
    gathering.keys.add(key);
    return gathering.result;
  };
}
