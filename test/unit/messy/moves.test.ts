import { cpSync, rmSync } from 'node:fs';
import { expect, it } from 'vitest';
import { DeltaLog, field } from '../../support/delta-log.ts';
import { messyWorld } from './world.ts';

const [ID, EMAIL] = [field('id', 'string', { id: 1 }), field('email', 'string', { id: 2 })];

it('brings its newer text to a name that had kept the older, though it is seen there before it has left', async () => {
  const world = messyWorld();
  const [a, b] = ['sales.db/a', 'sales.db/b'];
  const look = (key: string) => world.command('delta', { location: world.location(key) });
  const log = new DeltaLog(world.folder(a), { fields: [ID, EMAIL] });
  await look(a);
  await world.curate('sales.a', 'email', 'Older');
  log.alter({ fields: [ID] });
  await look(a);

  cpSync(world.folder(a), world.folder(b), { recursive: true });
  log.alter({ fields: [ID, EMAIL] });
  const later = world.folder('.later');
  cpSync(world.folder(a), later, { recursive: true });
  rmSync(world.folder(a), { recursive: true });
  for (const key of [b, a]) await look(key);
  cpSync(later, world.folder(b), { recursive: true });
  await look(b);
  expect(await world.curate('sales.b', 'email', 'Newer')).toBe(true);

  cpSync(world.folder(b), world.folder(a), { recursive: true });
  rmSync(world.folder(b), { recursive: true });
  for (const key of [a, b]) await look(key);

  expect([await world.curation('sales.b'), (await world.curation('sales.a'))?.email]).toEqual([
    undefined,
    'Newer PII.Sensitive',
  ]);
});
