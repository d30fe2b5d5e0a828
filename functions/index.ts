import type { LakeFunction } from '../shared/function.ts';
import { delta } from './delta/index.ts';
import { reconcile } from './reconcile/index.ts';
import { sweep } from './sweep/index.ts';

export const FUNCTIONS: LakeFunction[] = [delta, sweep, reconcile];
