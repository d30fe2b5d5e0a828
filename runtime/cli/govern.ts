import { declaration } from '../../events/governance.ts';
import { readYamlFile } from '../../shared/config/yaml-file.ts';
import type { Outcome } from '../invocation/call.ts';
import type { Env } from '../../shared/util/env.ts';
import { counted, warn } from './output.ts';
import { runWriting, type WriteFlags } from './writing.ts';

export async function govern(env: Env, file: string, flags: WriteFlags): Promise<number> {
  const declared = await readYamlFile(file, declaration);
  return runWriting(env, flags, {
    unit: 'tables',
    async run(backend): Promise<Outcome> {
      const outcome = await backend.call('govern', declared);
      for (const line of outcome.waiting as string[]) warn(line);
      return outcome;
    },
    summary: ({ tables }): string => `${counted(Number(tables), 'table')} declared`,
  });
}
