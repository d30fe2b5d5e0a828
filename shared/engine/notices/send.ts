import type { Ledger } from '../../ledger/ledger.ts';
import type { Change } from '../state/session.ts';
import { Courier } from './outbox-sender.ts';
import type { Env } from '../../util/env.ts';
import type { Config } from '../../config/schema.ts';

const KINDS = ['impact', 'lifecycle'] as const;

type Services = { config: Config; env: Env; ledger: Ledger };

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
