// The console in real Chromium: two replicas on one PostgreSQL ledger, behind a proxy that adds a prefix.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Page } from 'playwright-core';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import { openBrowser } from '../support/browser.ts';
import { commitName, field } from '../support/delta-log.ts';
import { sharedLake } from '../support/lake.ts';
import { startServer } from '../support/lakeline.ts';
import { createDatabase } from './stack.ts';

const PREFIX = '/tools/lakeline';
const MARKUP = `<img src=x onerror=alert(1)></text></pre><script>alert('&amp;')</script>`;

const lake = await sharedLake({ brake: { deletions: 0 } });
Object.assign(lake.env, {
  LAKELINE_TOKEN: 'the-token',
  LAKELINE_LEDGER: await createDatabase(),
  // No reconcile, which would replay a dead letter before the button does.
  LAKELINE_FUNCTIONS: 'delta',
  OPENMETADATA_PUBLIC_URL: 'https://catalog.invalid/om/',
});
const [first, second, browser] = await Promise.all([lake.server(), startServer(lake.env), openBrowser()]);
afterAll(() => Promise.all([second.stop(), browser.close()]));

let turn = 0;
const proxy = await listen((asked, answer) => {
  if (!asked.url?.startsWith(`${PREFIX}/`)) return answer.writeHead(404).end();
  const { host: _, ...headers } = asked.headers;
  const target = (turn++ % 2 ? first : second).url + asked.url.slice(PREFIX.length);
  const forward = request(target, { method: asked.method, headers }, (reply) =>
    reply.pipe(answer.writeHead(reply.statusCode ?? 502, reply.headers)),
  );
  asked.pipe(forward);
});
const CONSOLE = `${proxy}${PREFIX}/console`;

let otherSitesPage = '';
const otherSite = await listen((_, answer) =>
  answer.writeHead(200, { 'content-type': 'text/html' }).end(otherSitesPage),
);

async function listen(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterAll(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function signedIn(path = ''): Promise<Page> {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  onTestFinished(() => page.close());
  await page.goto(CONSOLE + path);
  await page.getByLabel('Token').fill('the-token');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Sign out' }).waitFor();
  return page;
}

async function follow(page: Page, role: 'link' | 'button', name: string): Promise<string> {
  await Promise.all([page.waitForEvent('load'), page.getByRole(role, { name, exact: true }).first().press('Enter')]);
  return page.locator('main').innerText();
}

it('signs in under the prefix, shows every page from either replica with no complaint, and signs out', async () => {
  const page = await signedIn('/problems?q=x');
  const complaints: string[] = [];
  page.on('console', (message) => complaints.push(message.text()));
  expect(page.url()).toBe(`${CONSOLE}/problems?q=x`);
  expect(await page.context().cookies()).toMatchObject([
    { path: `${PREFIX}/console`, httpOnly: true, sameSite: 'Lax' },
  ]);

  await page.goto(CONSOLE);
  expect(await page.locator('body').evaluate('getComputedStyle(document.body).margin')).toBe('0px');
  expect(await follow(page, 'link', 'Changes')).toContain('No changes yet');
  expect(await follow(page, 'link', 'Held')).toContain('Nothing is held');
  expect(await follow(page, 'link', 'Dead letters')).toContain('No dead letters');
  expect(await follow(page, 'link', 'Lineage')).toContain('No tables yet');
  expect(await follow(page, 'link', 'Overview')).toMatch(/OpenLineage\s+no events yet/);
  expect(complaints).toEqual([]);

  expect(await follow(page, 'button', 'Sign out')).toContain('Sign in');
  expect(await page.context().cookies()).toEqual([]);
});

it('shows a diff, an explanation and a graph, with names and SQL as text, also in a narrow window', async () => {
  const { table, log } = await lake.published({ fields: [field('id', 'integer')] });
  log.alter({ fields: [field('id', 'long')], description: MARKUP });
  await table.publish();
  const name = `<b onclick='x' & ${'long'.repeat(40)}`;
  const reader = (await lake.catalog.person.createTable([lake.bucket, 'd', 's', name], [])).fullyQualifiedName;
  await lake.catalog.person.putEdge(table.fqn, reader, { sqlQuery: MARKUP });
  const page = await signedIn();
  await page.setViewportSize({ width: 360, height: 700 });
  const expectPlainAndNarrow = async () => {
    expect(await page.locator('main img, script, [onclick]').count()).toBe(0);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(360);
  };

  expect(await page.locator('del').allTextContents()).toContain('column id: int');
  expect(await page.locator('ins').allTextContents()).toEqual(
    expect.arrayContaining(['column id: bigint', `description: ${MARKUP}`]),
  );
  await expectPlainAndNarrow();

  await follow(page, 'link', 'Resolve');
  await page.getByLabel('Name', { exact: true }).fill(table.location);
  expect(await follow(page, 'button', 'Explain')).toContain(table.fqn);
  await page.locator('main').getByRole('link', { name: 'Lineage' }).click();
  await page.getByText('SQL', { exact: true }).click();
  expect(await page.locator('pre').innerText()).toBe(MARKUP);
  expect(await page.getByRole('link', { name: 'Open table' }).getAttribute('href')).toBe(
    `https://catalog.invalid/om/table/${encodeURIComponent(reader)}`,
  );
  await expectPlainAndNarrow();

  await Promise.all([page.waitForEvent('load'), page.locator('svg a').last().click()]);
  expect(await page.locator('h1').innerText()).toBe(name);
  await expectPlainAndNarrow();
});

it('replays a dead letter once its log is repaired', async () => {
  const { table, log } = lake.create();
  const file = log.logFile(commitName(0));
  const whole = readFileSync(file);
  writeFileSync(file, '{"cut');
  await table.notify();
  const page = await signedIn();
  expect(await page.locator('main').innerText()).toMatch(/Delta\s+last event failed/);

  await follow(page, 'link', 'Dead letters');
  expect(await follow(page, 'button', `Replay ${table.location}`)).toContain('0 of 1 dead letter went through');
  writeFileSync(file, whole);
  await follow(page, 'link', 'Back to the list');
  expect(await follow(page, 'button', `Replay ${table.location}`)).toContain('1 of 1 dead letter went through');
  expect((await table.entity()).deleted).toBe(false);
});

it('approves a held deletion from its own page, and from no other site, with a token or without', async () => {
  const { table, log } = await lake.published();
  log.drop();
  await table.call();
  const open = await startServer({ ...lake.env, LAKELINE_TOKEN: undefined });
  onTestFinished(async () => void (await open.stop()));
  const page = await signedIn('/held');
  const id = await page.locator('[name=id]').inputValue();

  // Another port is the same site to a cookie, which therefore goes along.
  for (const address of [CONSOLE, `${open.url}/console`]) {
    otherSitesPage = `<iframe src="${address}/held"></iframe>
      <form method="post" action="${address}/approve"><button name="id" value="${id}">Press</button></form>`;
    await page.goto(otherSite);
    expect(await page.frames()[1]?.content()).not.toContain(table.fqn);
    expect(await follow(page, 'button', 'Press')).toContain('came from another site');
  }
  const headers = { origin: 'http://renamed.invalid', 'sec-fetch-site': 'same-origin' };
  expect((await open.post('/console/approve', `id=${id}`, headers)).status).toBe(403);
  expect((await table.entity()).deleted).toBe(false);

  await page.goto(`${open.url}/console/held`);
  expect(await follow(page, 'button', `Approve ${table.fqn}`)).toContain('Approved 1 hold');
  expect((await table.entity()).deleted).toBe(true);
});
