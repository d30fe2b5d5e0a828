import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { parseWith } from '../../../events/json.ts';
import { withoutSecrets } from '../../../events/secrets.ts';
import { checkedAsRead } from '../../util/large-json.ts';
import { header, text, time } from './fields.ts';

/** These dbt commands report `success` for nodes that they only compiled. */
const ONLY_COMPILING = ['generate', 'docs', 'compile', 'show', 'parse', 'list'];
const LONGEST_ID = 100;

const result = z.object({
  unique_id: z.string(),
  status: z.string(),
  message: text.catch(undefined),
  error: text.catch(undefined),
  failures: z.int().nonnegative().optional().catch(undefined),
  compiled_code: text,
  max_loaded_at: text,
  relation_name: text.catch(undefined),
  timing: z
    .array(z.object({ name: z.string(), started_at: time.nullish().catch(undefined), completed_at: time.nullish() }))
    .nullish(),
});

export const resultParts = checkedAsRead(result, ['results'], ['metadata', 'args']);
const schema = z.object({
  metadata: header.extend({ invocation_id: text.catch(undefined) }),
  args: z.object({ which: text }).nullish(),
  results: z.array(resultParts.schema),
});

/** What became of one node in run_results.json or sources.json. */
export interface Result {
  id: string;
  /** The invocation of dbt that it is from. */
  runId: string;
  at: number;
  startedAt: number | undefined;
  /** Where the node was built, as its manifest spells that. */
  relation: string | undefined;
  /** Undefined when the node was only compiled. */
  status: string | undefined;
  /** Without credentials: a database's error quotes the SQL. */
  message: string | undefined;
  failures: number | undefined;
  sql: string | undefined;
}

export function readResults(json: unknown, what: string): Result[] {
  const { metadata, args, results } = parseWith(schema, json, what);
  const command = args?.which ?? '';
  return results.map(
    ({ unique_id: id, status, failures, compiled_code, max_loaded_at, relation_name, timing, ...said }) => {
      const message = said.message ?? said.error;
      const isDoubtful = id.startsWith('test.') && status === 'success' && !['test', 'build'].includes(command);
      return {
        id,
        runId: metadata.invocation_id?.slice(0, LONGEST_ID) ?? new Date(metadata.generated_at).toISOString(),
        startedAt: timing?.[0]?.started_at ?? undefined,
        relation: relation_name,
        at: timing?.find(({ name }) => name === 'execute')?.completed_at ?? metadata.generated_at,
        status: ONLY_COMPILING.includes(command) || isDoubtful ? undefined : status.toLowerCase(),
        message: message
          ? withoutSecrets(stripVTControlCharacters(message))
          : max_loaded_at && `Last loaded at ${max_loaded_at}`,
        failures,
        sql: id.startsWith('test.') ? undefined : compiled_code,
      };
    },
  );
}
