import { randomUUID } from 'node:crypto';
import { create, draft } from './entities/create.ts';
import { kindOf } from './kinds.ts';
import type { Rule } from './rights.ts';
import type { Call } from './router.ts';
import { ADMIN, emailOf, INGESTION_BOT, LINEAGE_BOT } from './sessions.ts';
import type { Store } from './store.ts';

const CLASSIFICATIONS = {
  PII: ['Sensitive', 'NonSensitive', 'None'],
  Tier: ['Tier1', 'Tier2', 'Tier3', 'Tier4', 'Tier5'],
};

const ROLES: Record<string, Rule[]> = {
  DataConsumer: [rule('allow', 'All', 'ViewAll EditDescription EditTags')],
  DefaultBotRole: [rule('deny', 'bot', 'Create Delete'), rule('deny', 'All', 'EditDisplayName')],
  IngestionBotRole: [rule('allow', 'All', 'Create EditAll ViewAll Delete')],
  LineageBotRole: [rule('allow', 'All', 'EditAll ViewAll')],
};

const BOTS = { IngestionBotRole: INGESTION_BOT, LineageBotRole: LINEAGE_BOT };

/** Adds what a fresh install has. */
export function seed(store: Store): void {
  const call: Call = { store, user: ADMIN, query: new URLSearchParams(), headers: {}, body: '', onStaleReplica: false };
  const add = (type: string, body: object, id?: string): void => {
    const row = draft(call, kindOf(type), body);
    create(call, { ...row, entity: { ...row.entity, id: id ?? row.entity.id } });
  };
  for (const [name, rules] of Object.entries(ROLES)) {
    const policy = name.replace(/(Role)?$/, 'Policy');
    add('policy', { name: policy, rules: rules.map((one, index) => ({ name: `rule${index}`, ...one })) });
    add('role', { name, policies: [policy] });
  }
  add('user', { name: ADMIN.name, email: emailOf(ADMIN), isAdmin: true });
  for (const [role, bot] of Object.entries(BOTS)) {
    add('user', { name: bot.name, email: emailOf(bot), isBot: true, roles: [store.named('role', role).entity.id] });
    // Other ids repeat from one sandbox to the next. These let a client tell two installs apart.
    add('bot', { name: bot.name, botUser: bot.name, provider: 'system' }, randomUUID());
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

function rule(effect: string, resource: string, operations: string): Rule {
  return { effect, resources: [resource], operations: operations.split(' ') };
}
