import { expect, it } from 'vitest';
import { configSchema } from '../../../shared/config/schema.ts';
import { landed, updatePlan } from '../../../shared/engine/plan/plan.ts';
import { nothingApplied } from '../../../shared/ownership/last-applied.ts';
import { atOnce } from '../../../shared/util/event-loop.ts';

it("does not take a person's edit for our patch that adds only the column ids", () => {
  const shown = '{"ids":{".a":"2",".b":"1"},"table":"t"}';
  const observed = { id: 'id', updatedAt: 1, columns: ['a', 'b'].map((name) => ({ name, dataType: 'STRING' })) };
  const before = nothingApplied({ type: 'table', fqn: 'hive.default.db.t' }, 'id');
  const doc = { ...observed, extension: { lakelineColumnIds: shown } };
  const lastApplied = { ...before, columnIds: { first: {}, shown } };
  const plan = atOnce(updatePlan(observed, before, { doc, lastApplied, moves: {}, marksBefore: {} }, []));

  const config = configSchema.parse({});
  expect(landed(config, plan, { ...observed, updatedAt: 2, description: 'By a person' })).toBe(false);
  expect(landed(config, plan, { ...doc, updatedAt: 2 })).toBe(true);
});
