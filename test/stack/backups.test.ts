// Runs the commands of docs/ledger.md as they stand there.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startSandbox } from '../sandbox/index.ts';
import { builtCli } from '../support/build.ts';
import { CatalogClient } from '../support/catalog.ts';
import { DeltaLog, field } from '../support/delta-log.ts';
import { tagsOf } from '../support/lake-table.ts';
import { cleanEnv, tempFolder, tempLedger } from '../support/lakeline.ts';
import { hiveTable, lifecycle, ndjson, Run, withFacets } from '../support/openlineage.ts';
import { createDatabase } from './stack.ts';

const MANUAL = readFileSync(new URL('../../docs/ledger.md', import.meta.url), 'utf8');
const mapped = (ids: Record<string, number>) => ({
  fields: Object.entries(ids).map(([name, id]) => field(name, 'string', { id })),
});

/** The commands under a heading, less those for the other kind of ledger. */
function commandsOf(heading: string, kind: string): string[] {
  const section = MANUAL.split(/^#+ /m).find((text) => text.startsWith(`${heading}\n`)) ?? '';
  const lines = [...section.matchAll(/```sh\n(.*?)```/gs)].flatMap(([, block = '']) => block.trim().split('\n'));
  expect(lines).not.toEqual([]);
  return lines.filter((line) => !/# (PostgreSQL|a file)$/.test(line) || line.endsWith(`# ${kind}`));
}

describe.each(['PostgreSQL', 'a file'])('with %s as the ledger', (kind) => {
  it.each(['ledger', 'catalog'])('the manual restores the %s', async (which) => {
    const [{ url, sandbox, close }, folder] = [await startSandbox(), tempFolder()];
    onTestFinished(close);
    const person = new CatalogClient(url, sandbox.tokens.admin);
    const LAKELINE_LEDGER = kind === 'a file' ? tempLedger() : await createDatabase();
    const env = cleanEnv({
      OPENMETADATA_URL: url,
      OPENMETADATA_TOKEN: sandbox.tokens.bot,
      LAKELINE_LEDGER,
      CLI: builtCli(),
    });
    const shell = (commands: string[], EVENTS = '') =>
      promisify(execFile)('bash', ['-ec', ['lakeline() { node "$CLI" "$@"; }', ...commands].join('\n')], {
        cwd: folder,
        env: { ...env, EVENTS },
      });
    const ran = (minute: number, input: string) => {
      const told = { inputs: [hiveTable(input)], outputs: [withFacets(hiveTable('mart.out'), lifecycle('OVERWRITE'))] };
      const commands = ['printf %s "$EVENTS" > events.ndjson', 'lakeline send events.ndjson', 'lakeline sync lake'];
      return shell(commands, ndjson(new Run('etl').succeeds(minute, told)));
    };
    const log = new DeltaLog(join(folder, 'lake/sales.db/orders'), mapped({ id: 1, email: 2, note: 3 }));
    await ran(0, 'raw.first');
    const label = { tagFQN: 'PII.Sensitive', source: 'Classification', labelType: 'Manual', state: 'Confirmed' };
    await person.patch(`/tables/${(await person.table('hive.default.sales.orders')).id}`, [
      { op: 'add', path: '/columns/1/description', value: 'An address' },
      { op: 'add', path: '/columns/1/tags', value: [label] },
    ]);

    await shell(commandsOf('Backup', kind));
    const restoreCatalog = sandbox.backUp();
    log.alter(mapped({ id: 1, note: 2, email: 3 })).moveTo(join(folder, 'lake/sales.db/purchases'));
    await ran(10, 'raw.second');
    if (which === 'catalog') restoreCatalog();
    await shell(commandsOf(`Restore the ${which}`, kind));

    const { columns } = await person.table('hive.default.sales.purchases');
    expect(columns.map((column) => [column.name, column.description, tagsOf(column)])).toEqual([
      ['id', undefined, []],
      ['note', 'An address', ['PII.Sensitive']],
      ['email', undefined, []],
    ]);
    expect((await person.table('hive.default.sales.orders')).deleted).toBe(true);
    expect(await person.upstream('hive.default.mart.out')).toEqual(['hive.default.raw.second']);
    // The edge is still Lakeline's to retract.
    await ran(20, 'raw.third');
    expect(await person.upstream('hive.default.mart.out')).toEqual(['hive.default.raw.third']);
  });
});
