// Each write of a plan fails in turn, before or after the catalog has taken it.
import { describe, expect, it } from 'vitest';
import { field } from '../../support/delta-log.ts';
import { sharedLake } from '../../support/lake.ts';
import type { LakeTable } from '../../support/lake-table.ts';

const lake = await sharedLake();
const { proxy } = lake.catalog;
const MINE = { description: 'By a person', tags: ['PII.Sensitive'] };
const columns = (name: string) => ({ fields: [field(name, 'string', { id: 1 })] });

/** Gives the notifications to send, and the table that should then have the column `b`. */
type Change = (created: Awaited<ReturnType<typeof lake.published>>) => { told: LakeTable[]; ends: LakeTable };

const rename: Change = ({ table, log }) => {
  log.alter(columns('b'));
  return { told: [table], ends: table };
};

const renameAndMove: Change = ({ table, log }) => {
  const moved = lake.place();
  log.alter(columns('b')).moveTo(moved.folder);
  return { told: [table, moved], ends: moved };
};

describe.each([
  ['a rename', rename],
  ['a move with a rename', renameAndMove],
])('%s ends the same', (_, change) => {
  it.each([
    ['is refused', 503],
    ['is taken without a reply', 'drop-reply'],
  ] as const)('whichever write %s', async (_, verdict) => {
    let failing = 0;
    for (let writes = 0; writes >= failing; ) {
      failing++;
      const created = await lake.published(columns('a'));
      await created.table.curate('a', MINE);
      const edges = await created.table.drawEdges(['a']);
      const { told, ends } = change(created);
      writes = 0;
      proxy.intercept(({ method }) => (method !== 'GET' && ++writes === failing ? verdict : undefined));
      for (const table of told) await table.publish();
      proxy.intercept();

      expect(await ends.curation('b'), `write ${failing}`).toEqual(MINE);
      expect(await edges.found(ends), `write ${failing}`).toEqual(edges.expected(ends, ['b']));
      const times = (await ends.history()).map(({ timestamp }) => timestamp);
      expect(times).toEqual([...new Set(times)]);
      expect(await lake.writesDuring(() => ends.call())).toEqual([]);
    }
    expect(failing).toBeGreaterThan(3);
  });
});
