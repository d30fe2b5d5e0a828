import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { tokenSetting } from '../../../shared/util/env.ts';

const read = (file: string) => readFileSync(new URL(`../../../${file}`, import.meta.url), 'utf8');
const entries = (file: string) => read(file).match(/^[^#\s].*/gm) ?? [];
const envs: { name?: string; value: string }[] = parse(read('func.yaml')).run.envs;

describe('the files for func', () => {
  it('name each variable, as `func run` demands, and take it from its key of the Secret', () => {
    const [host, ...rest] = envs;
    expect(host).toEqual({ name: 'HOST', value: '0.0.0.0' });
    expect(rest.map(({ value }) => value)).toEqual(rest.map(({ name }) => `{{ secret:lakeline:${name} }}`));
  });

  it('give no known token to a `func run`, which passes a reference to the Secret as it stands', () => {
    const LAKELINE_TOKEN = envs.find(({ name }) => name === 'LAKELINE_TOKEN')?.value;
    expect(() => tokenSetting({ LAKELINE_TOKEN }, 'LAKELINE_TOKEN')).toThrow('must be one word');
  });

  it('keep history, modules and tokens from the builder, and nothing that the Dockerfile builds from', () => {
    const ignored = entries('.funcignore').map((line) => line.replace(/^\//, ''));
    const needed = entries('.dockerignore').flatMap((line) => (line.startsWith('!') ? [line.slice(1)] : []));
    expect(ignored).toEqual(expect.arrayContaining(['.git', 'node_modules', 'tokens']));
    expect(needed).toContain('runtime');
    expect(needed.filter((name) => ignored.includes(name))).toEqual([]);
  });
});
