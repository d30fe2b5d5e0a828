import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { cacheFolder, pythonWith } from '../../stack/python.ts';
import type { Json } from '../../support/catalog.ts';
import { benchFile } from './processes.ts';

export const BENCH_CACHE = join(cacheFolder, 'bench');

export const deltaRsPython = () => pythonWith(['deltalake==1.7.0', 'pyarrow==27.0.0']);

/** A folder that `fill` fills once, and that is kept between runs. */
export async function cached(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(BENCH_CACHE, name);
  if (existsSync(folder)) return folder;
  console.error(`Making ${folder}`);
  await mkdir(BENCH_CACHE, { recursive: true });
  const draft = await mkdtemp(`${folder}.`);
  try {
    await fill(draft);
    if (!existsSync(folder)) await rename(draft, folder);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return folder;
}

export interface Input {
  /** Differs whenever the generator or its arguments do. */
  id: string;
  folder: string;
  expected: Json;
}

/** What a script in `inputs/` writes. */
export async function generated(script: string, args: (string | number)[], python = 'python3'): Promise<Input> {
  const file = benchFile(`inputs/${script}.py`);
  const digest = createHash('sha256')
    .update(await readFile(file))
    .update(args.join(' '))
    .digest('hex');
  const id = `${script}-${digest.slice(0, 8)}`;
  const folder = await cached(id, (draft) => promisify(execFile)(python, [file, draft, ...args.map(String)]));
  return { id, folder, expected: JSON.parse(await readFile(join(folder, 'expected.json'), 'utf8')) };
}
