// The campaign's curated tables alone, so that every event moves one or changes its columns, and every edit is on one.
import { describe, expect, it, vi } from 'vitest';
import { Facts } from '../../campaign/facts.ts';
import { IcebergTables } from '../../campaign/iceberg-tables.ts';
import { MovingTable } from '../../campaign/moving-table.ts';
import type { Script } from '../../campaign/script.ts';
import type { ColumnEdit, Pause, Step } from '../../campaign/steps.ts';
import { seeds } from '../../support/seeds.ts';
import { Dice } from '../lineage/histories.ts';
import { play } from './play.ts';
import { SITE } from './scripted-site.ts';

// Pauses before a retry would take most of the time.
vi.mock('node:timers/promises', async (original) => {
  const timers: typeof import('node:timers/promises') = await original();
  return { ...timers, setTimeout: (ms, ...rest) => timers.setTimeout(Math.min(ms, 3), ...rest) };
});

const PAUSES: Record<string, Pause[]> = {
  'no restore': ['idle'],
  'a restore of the catalog': ['idle', 'catalog backup', 'catalog restore'],
  'a restore of the ledger': ['idle', 'ledger backup', 'ledger restore'],
  'both restores': ['catalog backup', 'catalog restore', 'ledger backup', 'ledger restore'],
};

function scriptOf(source: MovingTable | IcebergTables, dice: Dice, pauses: Pause[]): Script {
  const steps: Step[] = [];
  const [start, truth] = [Date.now() - 60_000, new Facts()];
  const now = () => start + steps.length * 100;
  steps.push(...source.create(now()));
  for (const after of [undefined, ...pauses]) {
    if (after && source instanceof IcebergTables) source.noteIdle();
    const first = steps.length;
    for (let left = 4 + dice.below(14); left > 0; left--) {
      steps.push(...source.next(dice, { at: now(), isUnderWay: false, mayDrop: after !== 'ledger backup' }));
      if (dice.oneIn(2)) (steps.at(-1) as Step).edit = source.edit(dice, `Written at ${steps.length}`);
    }
    (steps[first] as Step).after = after;
  }
  steps.push(...source.end(now()));
  source.foresee(truth, steps.flatMap(({ edit }) => edit ?? []) as ColumnEdit[]);
  return { steps, truth };
}

describe.each([
  ['a Delta table', () => new MovingTable(SITE, 0)],
  ['Iceberg tables', () => new IcebergTables(SITE, 4)],
  ["a REST catalog's tables", () => new IcebergTables(SITE, 3, 'REST')],
])('what a person wrote on %s', (_, open) => {
  describe.each(Object.entries(PAUSES))('stays on its column through %s', (_, pauses) => {
    it.each(seeds(1))('seed %i', { timeout: 300_000 }, async (seed) => {
      const dice = new Dice(seed);
      const failing = dice.oneIn(3) ? undefined : { refused: dice.pick([15, 40, 100]), lost: dice.pick([6, 20]) };
      const conditions = { atOnce: dice.pick([1, 3, 3]), catchUp: dice.pick([3, 12, 30]), failing };
      expect(await play(scriptOf(open(), dice, pauses), dice, conditions)).toEqual([]);
    });
  });
});
