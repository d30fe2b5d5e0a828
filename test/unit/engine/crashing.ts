import { Unavailable } from '../../../shared/util/errors.ts';
import type { WorkerOptions } from '../../support/in-process.ts';

/**
 * Kills a worker at its nth write to the catalog or the ledger, either just before it or just after, with the
 * reply unseen. Nothing that it does afterwards arrives. Its leases go, as they would by expiring.
 */
export function crashingAt(point: number): WorkerOptions & { crashed(): boolean } {
  let left = Math.floor(point / 2);
  let dead = false;
  async function guarded<Result>(isWrite: boolean, action: () => Promise<Result>): Promise<Result> {
    if (dead) throw new Unavailable('dead');
    if (!isWrite || left-- > 0) return action();
    dead = true;
    if (point % 2 === 1) await action().catch(() => {});
    throw new Unavailable('dead');
  }
  return {
    crashed: () => dead,
    transport: (real) => ({ ...real, send: (call) => guarded(call.method !== 'GET', () => real.send(call)) }),
    store: (real) => ({
      read: (...query) => guarded(false, () => real.read(...query)),
      page: (...query) => guarded(false, () => real.page(...query)),
      commit: (writes, lease) => guarded(true, () => real.commit(writes, lease)),
      forget: (...rows) => guarded(true, () => real.forget(...rows)),
      forgetLeases: (ageMs) => guarded(false, () => real.forgetLeases(ageMs)),
      acquire: (lease, ttl) => guarded(false, () => real.acquire(lease, ttl)),
      renew: (lease, ttl) => real.renew(lease, ttl),
      release: (lease) => real.release(lease),
      close: () => real.close(),
    }),
  };
}

export const silentHooks = {
  manual: false,
  report() {},
  fail() {},
  progress() {},
  emit: async () => {},
  replay: async () => true,
};
