import { answered, CatalogError } from '../../shared/catalog/api.ts';
import type { AdminContext } from '../../shared/function.ts';
import { messageOf, Unavailable } from '../../shared/util/errors.ts';
import { type Admin, Refused } from './admin.ts';
import type { Entities } from './entities.ts';
import type { Memory } from './memory.ts';
import { type Options, withoutSecrets } from './options.ts';
import type { Runner } from './runner.ts';
import type { Setting } from './setting.ts';

/** What a run reports besides its changes. */
export interface Remarks {
  /** Where the catalog differs from the config, and was left so. */
  overrides: string[];
  warnings: string[];
  errors: { subject: string; reason: string }[];
}

/** What the steps of one run work with. */
export interface Run {
  context: AdminContext;
  options: Options;
  admin: Admin;
  entities: Entities;
  memory: Memory;
  runner: Runner;
  remarks: Remarks;
}

export function noRemarks(): Remarks {
  return { overrides: [], warnings: [], errors: [] };
}

/** A step that fails is noted, and the run goes on. An outage or a refusal ends it. */
export async function step<Result>(
  run: Run,
  subject: string,
  task: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await task().catch((error: unknown) => {
      // A 409 means that one of our functions has just created the same service, so try once more.
      if (answered(error, 409)) return task();
      throw error;
    });
  } catch (error) {
    if (error instanceof Unavailable || error instanceof Refused) throw error;
    const quoted = error instanceof CatalogError ? error.reason : '';
    const reason = messageOf(error).replace(quoted, () => withoutSecrets(run.options, quoted));
    run.remarks.errors.push({ subject, reason });
    return undefined;
  }
}

export function warn({ remarks }: Run, message: string): void {
  remarks.warnings.push(message);
}

export function noteOverrides({ remarks }: Run, name: string, what: string[]): void {
  remarks.overrides.push(...what.map((one) => `${name}: ${one}`));
}

export function pathsOf(settings: Setting[]): string[] {
  return settings.map(({ path }) => path);
}
