import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'lossless-json';
import { CHECKOUT } from './build.ts';
import type { Json } from './catalog.ts';
import type { NessieStandIn } from './nessie-stand-in.ts';

export const NESSIE_FIXTURES = join(CHECKOUT, 'test/fixtures/nessie');

export const fixtureBytes = (name: string): Buffer => readFileSync(join(NESSIE_FIXTURES, name));

/** Numbers keep their digits. */
export const fixtureJson = (name: string): Json => parse(fixtureBytes(name).toString());

/** Commits a captured log to the stand-in's main branch, under the same hashes. */
export function replayHistory(nessie: NessieStandIn, name: string): void {
  for (const { commitMeta, operations } of fixtureJson(name).logEntries.toReversed()) {
    const own = operations.map(({ key, content }: Json) => ({ key: key.elements, content }));
    nessie.commit(own, 'main', commitMeta);
  }
}
