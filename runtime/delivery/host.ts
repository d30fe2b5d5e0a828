import type { LakeFunction } from '../../shared/function.ts';
import type { Services } from '../invocation/services.ts';
import type { Observers } from '../monitoring/event-log.ts';
import type { Mode } from './mode.ts';
import type { Outages } from './outages.ts';

export interface Host extends Observers {
  services: Services;
  /** The functions that run in this process. */
  functions: LakeFunction[];
  /** Those that run in no process. */
  switchedOff: LakeFunction[];
  mode: Mode;
  outages: Outages;
}

