import type { Outcome } from '../call.ts';
import type { Env } from '../settings.ts';
import { runWriting, type WriteFlags } from './writing.ts';

export function bootstrap(env: Env, flags: WriteFlags): Promise<number> {
  return runWriting(env, flags, {
    unit: 'steps',
    run: (backend): Promise<Outcome> => backend.call('bootstrap', {}),
    summary: (): string => 'Bootstrap',
  });
}
