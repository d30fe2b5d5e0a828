import fc from 'fast-check';

export const seeded = { seed: 20_240_601, numRuns: 1000 };

function pathsIn(value: unknown): string[][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, child]) => [[key], ...pathsIn(child).map((path) => [key, ...path])]);
}

/** The value with one field, at any depth, removed or replaced by any JSON. */
export function mangledValue(value: unknown): fc.Arbitrary<unknown> {
  const replacement = fc.oneof(fc.constant(undefined), fc.string({ unit: 'binary' }), fc.jsonValue({ maxDepth: 2 }));
  return fc.tuple(fc.constantFrom(...pathsIn(value)), replacement).map(([path, other]) => {
    const copy = JSON.parse(JSON.stringify(value));
    path.slice(0, -1).reduce((node, key) => node[key], copy)[String(path.at(-1))] = other;
    return JSON.parse(JSON.stringify(copy));
  });
}

/** The text with a stretch replaced by any characters. */
export function mangledText(text: string): fc.Arbitrary<string> {
  return fc
    .tuple(fc.nat(text.length), fc.nat(20), fc.string({ unit: 'binary', maxLength: 5 }))
    .map(([start, length, other]) => text.slice(0, start) + other + text.slice(start + length));
}

/** What a call returns, or the error that it throws. */
export function outcomeOf<Result>(call: () => Result): Result | Error {
  try {
    return call();
  } catch (error) {
    return error as Error;
  }
}
