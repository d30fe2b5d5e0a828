import * as z from 'zod';
import type { Operation } from '../../shared/function.ts';
import type { BranchImpact } from './of-branch.ts';
import type { TableImpact } from './of-table.ts';

const name = z.string().trim().min(1).max(2000);

const input = z
  .strictObject({ table: name.optional(), ref: name.optional(), into: name.optional() })
  .refine(({ table, ref }) => (table === undefined) !== (ref === undefined), 'Give either table or ref')
  .refine(({ ref, into }) => into === undefined || ref !== undefined, 'into goes with ref');

export const impact: Operation<z.output<typeof input>, 'env'> = {
  name: 'impact',
  summary: 'Lists what depends on a table or column, or what merging a Nessie branch would break. It writes nothing',
  needs: 'env',
  input,
  readOnly: true,
  async run({ table = '', ref, into }, { clients }): Promise<{ impact: TableImpact | BranchImpact }> {
    return {
      impact:
        ref === undefined
          ? await (await import('./of-table.ts')).impactOfTable(clients, table)
          : await (await import('./of-branch.ts')).impactOfBranch(clients, ref, into),
    };
  },
};
