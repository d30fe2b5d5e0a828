import { expect, it } from 'vitest';
import { field } from '../../support/delta-log.ts';
import { ownLake } from '../../support/lake.ts';
import { namesOf } from '../../support/lake-table.ts';
import { tempLedger } from '../../support/lakeline.ts';

it('writes nothing to a catalog that is right, after the ledger is lost', async () => {
  const lake = await ownLake();
  for (const place of [lake.place(), lake.at('raw/events')]) lake.create({ description: 'Text' }, place).log.append(3);
  await lake.sync();
  await lake.untilSearchable(lake.pathName('raw/events'));
  lake.env.LAKELINE_LEDGER = tempLedger();
  expect(await lake.writesDuring(() => lake.sync())).toEqual([]);
});

it('still follows storage after the ledger is lost, and retracts no text or edge', async () => {
  const lake = await ownLake();
  const { table, log } = lake.create({ description: 'Old', fields: [field('id', 'integer', { comment: 'Key' })] });
  await lake.sync();
  await table.curate('id', { tags: ['PII.Sensitive'] });
  const edges = await table.drawEdges(['id']);
  lake.env.LAKELINE_LEDGER = tempLedger();
  log.alter({ description: undefined, fields: [field('id', 'long'), field('added')] });

  await lake.sync();

  const { columns, description } = await table.entity();
  expect([namesOf(columns), columns[0].dataType, description]).toEqual([['id', 'added'], 'BIGINT', 'Old']);
  expect(await table.curation('id')).toEqual({ description: 'Key', tags: ['PII.Sensitive'] });
  expect(await edges.found(table)).toEqual(edges.expected(table, ['id']));
});
