import { describe, expect, it } from 'vitest';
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

describe('a patch that changes neither columns nor our properties', () => {
  const column = (name, description) => ({ name, dataType: 'STRING', description });
  const table = (texts: string[], more = {}) => ({
    id: 'id',
    updatedAt: 1,
    columns: texts.map((text, index) => column(`c${index}`, text)),
    ...more,
  });
  function hasLanded(before, after, now): boolean {
    const lastApplied = nothingApplied({ type: 'table', fqn: 'hive.default.db.t' }, 'id');
    const plan = atOnce(updatePlan(before, lastApplied, { doc: after, lastApplied, moves: {}, marksBefore: {} }, []));
    return landed(configSchema.parse({}), plan, { ...now, updatedAt: 2 });
  }

  it.each([
    ['somebody edited another value first', ['old', 'old', 'old', 'theirs'], false],
    ['somebody edited one of its values first', ['theirs', 'old', 'old', ''], false],
    ['somebody made one of its changes first', ['new', 'old', 'old', ''], false],
    ['all of it shows', ['new', 'new', 'new', ''], true],
    ['somebody undid one of its changes', ['old', 'new', 'new', ''], true],
    ['the server rewrote its text', ['<p>new</p>', '<p>new</p>', '<p>new</p>', ''], true],
  ])('is judged by its values when %s', (_, now, expected) => {
    expect(hasLanded(table(['old', 'old', 'old', '']), table(['new', 'new', 'new', '']), table(now))).toBe(expected);
  });

  it.each([
    ['location', { locationPath: 's3://lake/new' }],
    ['custom property', { extension: { steward: 'new' } }],
    ['tag', { tags: [{ tagFQN: 'PII.Sensitive', labelType: 'Automated', state: 'Confirmed' }] }],
  ])('is judged by a %s alone', (_, change) => {
    const [before, after] = [table(['']), table([''], change)];
    expect([hasLanded(before, after, table(['theirs'])), hasLanded(before, after, after)]).toEqual([false, true]);
  });
});
