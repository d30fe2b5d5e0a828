import fc from 'fast-check';
import { expect, it } from 'vitest';
import { GOVERNANCE_DECLARED } from '../../../events/governance.ts';
import { type Claim, combine, type StoredClaim } from '../../../shared/claims/claim.ts';
import { hiveDataset } from '../../../shared/claims/dataset.ts';
import { claimWrites } from '../../../shared/claims/store.ts';
import { tagsOf } from '../../support/lake-table.ts';
import { instant } from '../../support/openlineage.ts';
import { AHEAD, clockedWorld, SECOND, YEAR } from './world.ts';

const ONE = { description: 'One', pii: true };
const TWO = { description: 'Two', tier: 2 };

async function governWorld() {
  const world = clockedWorld();
  await world.person.createTable(['hive', 'default', 'db', 't'], [{ name: 'id', dataType: 'INT' }]);
  const receiveAt = (now: number, minute: number, labels: object, name?: string) => {
    world.setClock(now);
    return world.receive(GOVERNANCE_DECLARED, { name, tables: [{ table: 'db.t', ...labels }] }, minute);
  };
  return {
    ...world,
    receiveAt,
    sendAt: (...told: Parameters<typeof receiveAt>) => world.apply(receiveAt(...told)),
    async shown() {
      const table = await world.person.table('hive.default.db.t');
      return [table.description, ...tagsOf(table)];
    },
  };
}

it.each(AHEAD)('applies and lists a declaration that is ahead by %s, until a true one follows', async (_, ahead) => {
  const world = await governWorld();
  await world.sendAt(0, ahead, ONE);
  expect(await world.shown()).toEqual(['One', 'PII.Sensitive']);
  await world.sendAt(SECOND, SECOND, TWO);
  expect(await world.shown()).toEqual(['Two', 'Tier.Tier2']);
  expect(await world.wrongDates()).toHaveLength(1);
  expect(await world.writesDuring(() => world.sendAt(600, ahead, ONE))).toEqual([]);
});

it('lets a declaration with an old date follow a misdated one, unless a true one was newer', async () => {
  const world = await governWorld();
  await world.sendAt(100, 10, TWO);
  await world.sendAt(101, YEAR, ONE);
  await world.sendAt(102, 5, TWO);
  expect(await world.shown()).toEqual(['One', 'PII.Sensitive']);
  await world.sendAt(103, 20, TWO);
  expect(await world.shown()).toEqual(['Two', 'Tier.Tier2']);
});

it.each([
  ['one time', 0, false],
  ['one time, applied in reverse', 0, true],
  ['a wrong zone and a true time', 300, false],
  ['a wrong zone and a true time, applied in reverse', 300, true],
])('keeps the later arrival of two with %s, whatever is repeated', async (_, first, reversed) => {
  const world = await governWorld();
  const jobs = [...world.receiveAt(1, first, ONE, 'sales'), ...world.receiveAt(2, 0, TWO, 'sales')];
  world.setClock(600);
  await world.apply(reversed ? jobs.toReversed() : jobs);
  expect(await world.shown()).toEqual(['Two', 'Tier.Tier2']);
  const repeats = [...jobs, ...world.receiveAt(601, 0, TWO, 'sales'), ...world.receiveAt(602, first, ONE, 'sales')];
  expect(await world.writesDuring(() => world.apply(repeats))).toEqual([]);
});

it('takes the later of two with one time in one request', async () => {
  const world = await governWorld();
  await world.apply([...world.receiveAt(1, 0, ONE), ...world.receiveAt(1, 0, TWO)]);
  expect(await world.shown()).toEqual(['Two', 'Tier.Tier2']);
});

it.each(['sales', 'another'])(
  'thaws a future date that an earlier release stored, when %s is declared',
  async (name) => {
    const world = await governWorld();
    const at = instant(37 * YEAR);
    const facts = [{ kind: 'description', dataset: hiveDataset('db', 't'), at, text: 'Frozen' } as const];
    const { writes } = await claimWrites(world.ledger, [
      { scope: 'govern named sales', source: 'govern', stamp: at, facts },
    ]);
    await world.ledger.commit(writes);
    await world.sendAt(1, 1, TWO, name);
    expect(await world.shown()).toEqual(['Two', 'Tier.Tier2']);
    expect(await world.wrongDates()).toHaveLength(1);
  },
);

it('ends with the newest date and then the last arrival, in any order of applying', () => {
  const dates = fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 6 });
  const cases = dates.chain((all) =>
    fc.tuple(fc.constant(all), fc.shuffledSubarray([...all.keys(), ...all.keys()], { minLength: 2 * all.length })),
  );
  fc.assert(
    fc.property(cases, ([all, order]) => {
      const claimOf = (index: number): Claim => ({
        scope: 'one',
        source: 'govern',
        edition: { id: `${index}`, statedAt: all[index] as number, arrivedAt: 10 + index },
        facts: [{ kind: 'domain', dataset: 't', at: 1, name: `${index}` }],
      });
      const stored = order.reduce<StoredClaim | undefined>(
        (before, index) => combine(before, claimOf(index)),
        undefined,
      );
      expect(stored?.facts).toEqual(claimOf(all.lastIndexOf(Math.max(...all))).facts);
    }),
    { seed: 1 },
  );
});
