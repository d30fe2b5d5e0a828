// A YAML snippet is of the config file, unless its first line is a comment that names another file.
import { Ajv } from 'ajv';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { declaration } from '../../../events/governance.ts';
import { configSchema } from '../../../shared/config/schema.ts';
import { PAGES, read, snippetsOf } from './pages.ts';

const fitsChart = new Ajv({ strict: false }).compile(JSON.parse(read('deploy/chart/values.schema.json')));

const snippets = PAGES.filter((page) => !page.startsWith('test/')).flatMap((page) =>
  snippetsOf(page)
    .filter(({ language }) => language === 'yaml')
    .map(({ text }) => ({ page, file: /^# (\S+\.ya?ml)/.exec(text)?.[1] ?? 'lakeline.yaml', value: parse(text) })),
);

const faultsOf = {
  'lakeline.yaml': (value: unknown) => configSchema.safeParse(value).error?.issues,
  'governance.yaml': (value: unknown) => declaration.safeParse(value).error?.issues,
  'my-values.yaml': (value: { bootstrap?: unknown }) =>
    fitsChart(value) ? configSchema.safeParse({ bootstrap: value.bootstrap }).error?.issues : fitsChart.errors,
};

it.each(Object.entries(faultsOf))('shows only valid snippets of %s', (name, faultsIn) => {
  const shown = snippets.filter(({ file }) => file === name);
  expect(shown).not.toEqual([]);
  for (const { page, value } of shown) expect(faultsIn(value), page).toBeUndefined();
});
