// Follows docs/getting-started.md from top to bottom: its files, its commands, and the output that it shows.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { startSandbox } from '../../sandbox/index.ts';
import { CatalogClient } from '../../support/catalog.ts';
import { DeltaLog } from '../../support/delta-log.ts';
import { type Env, lakeline, startServer, tempFolder } from '../../support/lakeline.ts';
import { S3StandIn } from '../../support/s3-stand-in.ts';
import { snippetsOf } from './pages.ts';

const linesOf = (text: string) => text.trim().split('\n');

it('takes a newcomer from a dry run to a running server', async () => {
  const [{ url, sandbox, close }, s3, cwd] = [await startSandbox(), await S3StandIn.start(), tempFolder()];
  onTestFinished(close);
  onTestFinished(() => s3.close());
  for (const key of ['warehouse/sales.db/orders', 'dev/sales.db/orders', 'raw/crm/customers']) {
    new DeltaLog(join(s3.root, 'lake', key)).append();
  }
  // The page's addresses and token give way to those of this test's own servers.
  const env: Env = { ...s3.env, OPENMETADATA_URL: url, OPENMETADATA_TOKEN: sandbox.tokens.bot, HOME: tempFolder() };
  const printed = new Map<string, string>();
  let lastOutput = '';

  async function run(line: string) {
    const [program, ...args] = line.replace(/ +#.*/, '').split(' ');
    // The demo has its own test, and a test installs nothing globally.
    if (program === 'npm') return;
    if (program === 'export') {
      const [name = '', value = ''] = args.join(' ').split('=');
      if (name === 'LAKELINE_CONFIG') env[name] = join(cwd, value);
      else expect(env).toHaveProperty(name);
      return;
    }
    expect(program).toBe('lakeline');
    if (args[0] === 'serve') {
      const server = await startServer(env, args.slice(1));
      onTestFinished(async () => void (await server.stop()));
      printed.set(line, (await server.get('/console')).text);
      return;
    }
    const { code, stdout, stderr } = await lakeline(args, env, { cwd });
    lastOutput = stdout + stderr;
    printed.set(line, stdout);
    // As the page says, only the doctor's check of notifications fails.
    if (args[0] === 'doctor') expect(stdout.match(/^FAIL +\w+/gm), stdout).toEqual(['FAIL    notifications']);
    else expect(code, lastOutput).toBe(0);
  }

  for (const { language, text } of snippetsOf('docs/getting-started.md')) {
    if (language === 'yaml') writeFileSync(join(cwd, linesOf(text)[0]?.slice('# '.length) ?? ''), text);
    else if (language === 'sh') for (const line of linesOf(text)) await run(line);
    else for (const line of linesOf(text)) expect(lastOutput).toContain(line);
  }

  const catalog = new CatalogClient(url, sandbox.tokens.admin);
  expect((await catalog.table('hive.default.sales.orders')).locationPath).toBe('s3://lake/warehouse/sales.db/orders');
  expect((await catalog.table('hive.default.crm.customers')).locationPath).toBe('s3://lake/raw/crm/customers');
  expect(printed.get('lakeline problems')).toBe('No problems\n');
  expect(printed.get('lakeline serve')).toContain('hive.default.crm.customers');
});
