import { afterEach, expect, it, vi } from 'vitest';
import { ChangeReport } from '../../../runtime/cli/change-report.ts';
import type { Change } from '../../../shared/engine/state/session.ts';

afterEach(() => vi.restoreAllMocks());

async function printedBy(task: () => Promise<void>): Promise<string> {
  let text = '';
  vi.spyOn(process.stdout, 'write').mockImplementation((piece, done) => {
    text += piece;
    if (typeof done === 'function') (done as () => void)();
    return true;
  });
  await task();
  return text;
}

function reportOf(changes: Change[], json: boolean): ChangeReport {
  const report = new ChangeReport(json);
  for (const change of changes) report.add(change);
  return report;
}

const created = (count: number): Change[] =>
  Array.from({ length: count }, (_, n) => ({ action: 'create', type: 'table', name: `é😀${n}`, details: ['a\nb'] }));

it.each([0, 1, 64, 1000])('prints %i changes whole and in order', async (count) => {
  const changes = created(count);
  const answer = { before: { changes: [] }, changes, after: '\n  "changes": [' };

  expect(await printedBy(() => reportOf(changes, true).printIn(answer))).toBe(`${JSON.stringify(answer, null, 2)}\n`);
  expect(await printedBy(() => reportOf(changes, false).printLines())).toBe(
    changes.map(({ name }) => `create table ${name}\n    a\\x0ab\n`).join(''),
  );
});

it('counts what was removed, less what came back', () => {
  const deleted = (name: string): Change => {
    return { action: 'delete', type: 'table', name, details: [], removes: [{ type: 'table', name, curated: true }] };
  };
  const report = reportOf([deleted('gone'), deleted('é😀70'), ...created(100)], false);

  expect(report.removed.tables).toEqual({ count: 1, curated: 1 });
});
