import type { Env } from '../settings.ts';

export function impact(_env: Env, _table: string | undefined, _flags: object): Promise<number> {
  throw new Error('Not built yet');
}
