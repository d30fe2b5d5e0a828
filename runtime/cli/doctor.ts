import type { Env } from '../settings.ts';

export function doctor(_env: Env, _flags: object): Promise<number> {
  throw new Error('Not built yet');
}
