import type { Problem } from '../claims/problems.ts';
import type { Context } from '../function.ts';

/** Starts the subject of a problem that lists a wrong date. It stays listed after true events have followed. */
export const MISDATED = 'misdated ';

export function misdatedProblem(what: string, stated: number): Problem {
  const date = new Date(stated).toJSON() ?? stated;
  return {
    cause: 'invalid',
    message: `${what} is dated ${date}, which was in the future when it arrived. It is applied, and what follows it outranks it`,
    fix: "Correct the sender's clock or time zone",
  };
}

/** A sender has one entry, for its last wrong date. */
export async function listMisdated(
  { engine }: Pick<Context, 'engine'>,
  sender: string,
  problem: Problem,
): Promise<void> {
  await engine.apply(MISDATED + sender, async () => ({ problems: [problem] }));
}

/** Changes the numbers under these keys, at any depth. */
export function withTimesMoved<State>(state: State, keys: string[], move: (time: number) => number): State {
  return JSON.parse(JSON.stringify(state), (key, value: unknown) =>
    typeof value === 'number' && keys.includes(key) ? move(value) : value,
  ) as State;
}
