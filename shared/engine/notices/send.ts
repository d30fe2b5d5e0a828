import type { Clients } from '../../function.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import type { Change } from '../state/session.ts';
import { Courier } from './outbox-sender.ts';

const KINDS = ['impact', 'lifecycle'] as const;

type Services = Pick<Clients, 'config' | 'env'> & { ledger: Ledger };

const couriers = new WeakMap<Services, Courier[]>();

/**
 * Sends what the outbox holds, and never throws. Only `reconcile` waits for the sinks: it runs every minute and ends
 * every writing command, and no event waits for it.
 */
export async function sendNotices(
  services: Services,
  { functionName, changes }: { functionName: string; changes: Change[] },
): Promise<void> {
  const { ledger, config, env } = services;
  const own = couriers.get(services) ?? KINDS.map((kind) => new Courier(ledger, env, kind, config.notices[kind]));
  couriers.set(services, own);
  if (functionName === 'reconcile') await Promise.all(own.map((courier) => courier.flush()));
  else if (changes.length > 0) for (const courier of own) courier.wake();
}
