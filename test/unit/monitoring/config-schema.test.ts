import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { configSchema } from '../../../shared/config/schema.ts';
import { CHECKOUT } from '../../support/build.ts';
import type { Json } from '../../support/catalog.ts';
import { openHost } from './host.ts';

const schema: Json = await (await (await openHost()).app.request('/config.schema.json')).json();
const fits = addFormats.default(new Ajv({ allowUnionTypes: true })).compile(schema);
const read = (file: string) => readFileSync(join(CHECKOUT, file), 'utf8');

/** Helm's values and other YAML share some keys with the config file. Values that share all say what they are. */
function configsInDocs(): Json[] {
  const pages = ['README.md', ...readdirSync(join(CHECKOUT, 'docs')).map((name) => `docs/${name}`)];
  return pages
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) =>
      [...read(page).matchAll(/^```yaml\n(?!# my-values)(.*?)^```/gms)].map(([, yaml = '']) => parse(yaml)),
    )
    .filter((block) => block && Object.keys(block).every((key) => key in configSchema.shape));
}

it('takes the configs in deploy/ and the docs, and the defaults', () => {
  const configs = [parse(read('deploy/compose-config.yaml')), ...configsInDocs(), {}, configSchema.parse({})];
  expect(configs.length).toBeGreaterThan(7);
  for (const config of configs) expect(fits(config) || fits.errors, JSON.stringify(config)).toBe(true);
});

it.each([
  { bukets: [] },
  { buckets: 'lake' },
  { nessie: { everySeconds: 0 } },
  { locations: [{ location: 's3://lake' }] },
  { bootstrap: { governance: { layout: 'deep' } } },
  { properties: { deltaVersion: true } },
])('refuses %j, as Lakeline does', (config) => {
  expect([fits(config), configSchema.safeParse(config).success]).toEqual([false, false]);
});

it('describes every key', () => {
  const bare = (shape: Json, path: string): string[] =>
    Object.entries<Json>(shape.properties ?? {}).flatMap(([key, member]) => [
      ...(member.description ? [] : [path + key]),
      ...bare(member.items ?? member, `${path}${key}.`),
    ]);
  expect(bare(schema, '')).toEqual([]);
});
