import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, beforeEach, expect, it, onTestFinished } from 'vitest';
import { builtCli } from '../../support/build.ts';
import { type Json, openTestCatalog } from '../../support/catalog.ts';
import { cleanEnv, lakeline, settingsFor, startServer } from '../../support/lakeline.ts';

const catalog = await openTestCatalog();
afterAll(() => catalog.close());
beforeEach(() => {
  catalog.proxy.intercept();
  catalog.proxy.clear();
});

/** Those that this test's doctor has asked for. On a shared catalog, other tests have some too. */
async function scratchEntities(): Promise<string[]> {
  const kinds = [
    'services/databaseServices',
    'services/pipelineServices',
    'services/storageServices',
    'classifications',
  ];
  const pages = await Promise.all(kinds.map((kind) => catalog.person.get(`/${kind}?include=all&limit=10000`)));
  return pages
    .flatMap(({ data }) => data.map(({ name }: Json) => name))
    .filter(
      (name) => name.startsWith('lakeline-doctor') && catalog.proxy.calls.some(({ path }) => path.includes(name)),
    );
}

it("finds the catalog as the engine assumes, with the ingestion bot's token, and leaves nothing", async () => {
  const result = await lakeline(['doctor', '--conformance', '--json'], settingsFor(catalog));
  const { conformance } = result.json();
  expect(conformance.filter(({ status }: Json) => status === 'failed')).toEqual([]);
  expect(conformance.at(-1)).toMatchObject({ check: 'scratch', status: 'ok' });
  expect([result.code, await scratchEntities()]).toEqual([0, []]);
});

it('removes the scratch service after Ctrl-C', async () => {
  const child = spawn(process.execPath, [builtCli(), 'doctor', '--conformance'], {
    env: cleanEnv(settingsFor(catalog)),
  });
  const heard = once(child.stderr, 'data');
  catalog.proxy.intercept(async ({ method, path }) => {
    if (method !== 'POST' || !path.endsWith('/tables')) return;
    child.kill('SIGINT');
    await heard;
  });
  child.stdout.resume();
  const [code] = await once(child, 'close');
  expect(catalog.proxy.writes().some(({ path }) => path.endsWith('/tables'))).toBe(true);
  expect([code, await scratchEntities()]).toEqual([1, []]);
});

it("asks a running Lakeline about that one's settings, and prints the fix", async () => {
  const OPENMETADATA_TOKEN = await catalog.person.botToken('lineage-bot');
  const server = await startServer({ ...settingsFor(catalog), OPENMETADATA_TOKEN, LAKELINE_TOKEN: 'gateway-token' });
  onTestFinished(async () => void (await server.stop()));
  const env = { LAKELINE_URL: server.url, LAKELINE_TOKEN: 'gateway-token' };

  const { code, stdout } = await lakeline(['doctor', '--conformance', '--dry-run'], env);
  expect(code).toBe(1);
  expect(stdout).toMatch(/^FAIL +rights +The token lacks Create on table.*\n +Fix: Use the ingestion bot's token/m);
  expect(stdout).toMatch(/^- +stale-patch +A patch that tests updatedAt/m);
  expect(stdout).not.toContain(OPENMETADATA_TOKEN);
  expect(catalog.proxy.writes()).toEqual([]);

  expect((await server.post('/doctor', {}, { authorization: '' })).status).toBe(401);
  expect((await server.post('/doctor?conformance=true&dryRun=yes')).status).toBe(400);
  await server.stop();
  const down = await lakeline(['doctor', '--json'], env);
  expect([down.code, down.json().checks]).toMatchObject([1, [{ check: 'lakeline', status: 'failed' }]]);
});
