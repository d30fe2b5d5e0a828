import type { Env } from '../settings.ts';

export function approve(_env: Env, _ids: string[], _flags: object): Promise<number> {
  throw new Error('Not built yet');
}
