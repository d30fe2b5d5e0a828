// While the catalog is down, tables on Nessie go on being renamed. The few names make them take each other's.
import { expect, it, vi } from 'vitest';
import { Unavailable } from '../../../shared/util/errors.ts';
import { field, tableMetadata } from '../../support/nessie-metadata.ts';
import { seeds } from '../../support/seeds.ts';
import { Dice } from '../lineage/histories.ts';
import { openSite, SITE } from './scripted-site.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e'];
const TABLES = ['a', 'b', 'c'];

// A poll that fails is tried twice more, and need not wait for that here.
vi.mock('node:timers/promises', async (original) => {
  const timers = await original();
  return { ...timers, setTimeout: (ms, ...rest) => timers.setTimeout(Math.min(ms, 5), ...rest) };
});

/**
 * `a>b` renames a table and `a~` swaps its column names. A poll follows each, unless it ends in `?`. At `down` the outage
 * begins, and `backup` and `restore` are the ledger's.
 */
async function textsAfter(steps: string[]) {
  let isDown = false;
  const transport = ({ send, close }) => ({
    close,
    send: (call) => (isDown ? Promise.reject(new Unavailable('The catalog is down')) : send(call)),
  });
  const { world, prepare } = await openSite({ transport });
  const schema = `${SITE}_nessie.${SITE}.iceberg`;
  const shown = async () => (await world.person.get(`/tables?databaseSchema=${schema}&fields=columns`)).data;
  const tableAt = new Map();
  function write(name, description, [one, other]) {
    const folder = `iceberg/${description.at(-1)}`;
    const table = { description, name, columns: [one, other], file: `${folder}/metadata/${one}.metadata.json` };
    const fields = [field(1, one, 'long'), field(2, other, 'string')];
    prepare({
      put: { [table.file]: tableMetadata(`s3://${SITE}/${folder}`, { fields, comment: description }) },
      branch: { put: table },
    });
    tableAt.set(name, table);
  }
  for (const name of TABLES) write(name, `Table ${name}`, ['x', 'y']);
  await world.command('nessie', {});
  for (const { id, description } of await shown())
    await world.person.send('PATCH', `/tables/${id}`, [
      { op: 'add', path: '/columns/0/description', value: description },
    ]);

  let restore: () => void;
  for (const step of steps) {
    const [from, to] = step.split(/[>~?]/);
    const table = tableAt.get(from);
    if (step === 'down') isDown = true;
    else if (step === 'backup') restore = world.backUpLedger();
    else if (step === 'restore') restore();
    else if (step.includes('~')) write(from, table.description, table.columns.toReversed());
    else {
      tableAt.set(to, { ...table, name: to }).delete(from);
      prepare({ branch: { remove: from, put: tableAt.get(to) } });
    }
    if (step.endsWith('?') || step === 'down') continue;
    await world.command('nessie', {}).catch((error) => expect(error).toBeInstanceOf(Unavailable));
  }
  isDown = false;
  await world.command('nessie', {});
  await world.command('reconcile');
  return {
    found: Object.fromEntries(
      (await shown()).map(({ name, columns }) => [name, columns.map((one) => one.description)]),
    ),
    expected: Object.fromEntries([...tableAt].map(([name, { description }]) => [name, [description, undefined]])),
  };
}

function renamesOf(seed: number): string[] {
  const dice = new Dice(seed);
  let taken = TABLES;
  return Array.from({ length: 8 + (seed % 4) }, (_, index) => {
    if (index === 4) return 'down';
    const [from, to] = [dice.pick(taken), dice.pick(NAMES.filter((name) => !taken.includes(name)))];
    taken = taken.map((name) => (name === from ? to : name));
    return `${from}>${to}${dice.oneIn(4) ? '?' : ''}`;
  });
}

it.each([
  // The name that one table takes leads, by an old rename, to another whose latest rename is still to be applied.
  'c>d d>e? b>d? e>c down a>b d>e b>a',
  // The same leads to a table whose new name, which has its column ids, is not bound yet.
  'c>d backup d>e e~ a>c down restore',
  ...seeds(6).map((seed) => renamesOf(seed).join(' ')),
])('keeps curation through an outage: %s', async (steps) => {
  const { found, expected } = await textsAfter(steps.split(' '));
  expect(found).toEqual(expected);
});
