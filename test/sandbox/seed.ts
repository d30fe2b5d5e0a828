import { create, draft } from './entities/create.ts';
import { kindOf } from './kinds.ts';
import { isBot } from './rights.ts';
import type { Call } from './router.ts';
import { ADMIN, emailOf, INGESTION_BOT, LINEAGE_BOT } from './sessions.ts';
import type { Store } from './store.ts';

const CLASSIFICATIONS = {
  PII: ['Sensitive', 'NonSensitive', 'None'],
  Tier: ['Tier1', 'Tier2', 'Tier3', 'Tier4', 'Tier5'],
};

/** Adds what a fresh install has. */
export function seed(store: Store): void {
  const call: Call = { store, user: ADMIN, query: new URLSearchParams(), headers: {}, body: '', onStaleReplica: false };
  const add = (type: string, body: object): void => {
    create(call, draft(call, kindOf(type), body));
  };
  for (const user of [ADMIN, INGESTION_BOT, LINEAGE_BOT]) {
    add('user', { name: user.name, email: emailOf(user), isBot: isBot(user), isAdmin: !isBot(user) });
  }
  for (const [classification, tags] of Object.entries(CLASSIFICATIONS)) {
    add('classification', {
      name: classification,
      description: classification,
      mutuallyExclusive: true,
      provider: 'system',
    });
    for (const name of tags) add('tag', { classification, name, description: name, provider: 'system' });
  }
}
