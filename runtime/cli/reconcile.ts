import type { Outcome } from '../invocation/call.ts';
import type { Env } from '../../shared/util/env.ts';
import { counted } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

interface ReconcileFlags extends WriteFlags {
  all?: boolean;
  reassert?: boolean;
}

export function reconcile(env: Env, { all, reassert, ...flags }: ReconcileFlags): Promise<number> {
  // A running Lakeline drops `local`: no request makes it read its own disk.
  const data = all || reassert ? { all: true, reassert, local: true } : {};
  return runWriting(env, flags, {
    unit: 'items',
    skipsReconcile: true,
    run: (backend, watcher): Promise<Outcome> => backend.call('reconcile', data, { ...watcher, trusted: true }),
    summary({ unfinished, waiting, parked, sources, datasets }): string {
      const tried = `${unfinished} unfinished, ${waiting} waiting, ${parked} parked`;
      if (sources === undefined) return `Tried ${tried}`;
      return `Read ${counted(Number(sources), 'source')}, compared ${counted(Number(datasets), 'dataset')}, tried ${tried}`;
    },
  });
}
