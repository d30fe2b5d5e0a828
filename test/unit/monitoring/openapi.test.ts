import { readFileSync } from 'node:fs';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { expect, it } from 'vitest';
import { FUNCTIONS, OPERATIONS } from '../../../functions/index.ts';
import type { Json } from '../../support/catalog.ts';
import { openHost } from './host.ts';

const { app, post } = await openHost();
const document: Json = await (await app.request('/openapi.json')).json();
const ajv = addFormats.default(new Ajv2020({ strict: false })).addSchema(document, 'api');

const captured = (file: string): Json[] =>
  readFileSync(new URL(`../../fixtures/${file}`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** What is wrong with a body, by the schema at this place under `paths`. */
function faultsOf(body: unknown, place: (string | number)[], type = 'application/json') {
  const steps = ['paths', ...place, 'content', type, 'schema'];
  const pointer = steps.map((step) => encodeURIComponent(String(step).replaceAll('/', '~1'))).join('/');
  return ajv.validate({ $ref: `api#/${pointer}` }, body) ? [] : ajv.errors;
}

it('is valid OpenAPI', async () => {
  expect(await new Validator().validate(structuredClone(document))).toEqual({ valid: true });
});

it('has every route of the app, and no route that the app lacks', () => {
  const documented = Object.entries<object>(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const names = [...FUNCTIONS, ...OPERATIONS].map(({ name }) => name);
  const served = app.routes
    // Those for all methods are middleware, and the console, which is loaded at its first visit.
    .filter(({ method }) => method !== 'ALL')
    .flatMap(({ method, path }) => {
      const [, start, name, choices] = /^(.*):(\w+)(?:\{(.*)\})?$/.exec(path) ?? [];
      const ends = start === '/functions/' ? names : (choices?.split('|') ?? [`{${name}}`]);
      return (start ? ends.map((end) => start + end) : [path]).map((one) => `${method} ${one}`);
    });
  const ofConsole = ['GET /console', 'GET /console/{page}', 'POST /console/{page}'];
  expect(new Set(documented)).toEqual(new Set([...served, ...ofConsole]));
});

it.each([
  ['/s3', 'minio/table-life.ndjson'],
  ['/nessie', 'nessie/events.jsonl'],
  ['/api/v1/lineage', 'openlineage/spark-01-medallion/events.ndjson'],
  ['/api/v1/lineage', 'openlineage/airflow/events.ndjson'],
  ['/functions/lineage', 'openlineage/dbt-shop/events.ndjson'],
])('%s takes what was captured in %s, and not just anything', (path, file) => {
  const request = [path, 'post', 'requestBody'];
  for (const body of captured(file)) expect(faultsOf(body, request)).toEqual([]);
  expect(faultsOf({ some: 'thing' }, request)).not.toEqual([]);
});

it('describes the answers that routes really give', async () => {
  async function check(path: string, body?: unknown, template = path): Promise<Json> {
    const [method, reply] = body === undefined ? ['get', await app.request(path)] : ['post', await post(path, body)];
    if (body !== undefined && reply.ok && !path.endsWith('/batch')) {
      expect(faultsOf(body, [template, method, 'requestBody']), path).toEqual([]);
    }
    const answer = await reply.json();
    expect(faultsOf(answer, [template, method, 'responses', reply.ok ? reply.status : 'default']), path).toEqual([]);
    return answer;
  }
  const events = captured('openlineage/dbt-shop/events.ndjson');
  expect((await check('/functions/lineage', events[0])).changes).not.toEqual([]);
  await check('/api/v1/lineage', { eventTime: events[0].eventTime, job: events[0].job });
  expect((await check('/api/v1/lineage/batch', [events[1], {}])).failed_events).toHaveLength(1);
  expect(await check('/problems')).not.toEqual([]);
  const [{ id }] = await check('/dead-letters');
  await check(`/dead-letters/${id}`, undefined, '/dead-letters/{id}');
  await check('/dead-letters/replay', {});
  await check('/dead-letters/discard', { ids: [id] });
  await check('/health/readiness');
  expect(await check('/functions/delta', {})).toHaveProperty('error');
});
