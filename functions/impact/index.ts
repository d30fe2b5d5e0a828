import * as z from 'zod';
import type { Operation } from '../../shared/function.ts';

export const impact: Operation<object> = {
  name: 'impact',
  summary: 'Not built yet',
  input: z.object({}),
  run: (): Promise<object> => Promise.reject(new Error('Not built yet')),
};
