import type { Env } from '../../shared/util/env.ts';
import type { Outcome, Watcher } from '../invocation/call.ts';
import type { Backend } from './backend.ts';
import { ChangeReport } from './change-report.ts';
import { counted, print, warn } from './output.ts';
import { withProgress } from './progress.ts';
import { withBackend } from './with-backend.ts';

const LINES_ON_A_SCREEN = 24;

export interface WriteFlags {
  dryRun?: boolean;
  json?: boolean;
}

export interface WritingCommand {
  /** What the progress bar counts. */
  unit: string;
  run(backend: Backend, watcher: Watcher): Promise<Outcome>;
  /** The first words of the report's last line. */
  summary(outcome: Outcome): string;
  /** Lines that come before the changes. */
  before?(outcome: Outcome): string[];
  /** Replaces the count of changes in the last line, where that count would mislead. */
  result?(outcome: Outcome, changes: number): string | undefined;
  /** Skips the `reconcile` that other writing commands end with. */
  skipsReconcile?: true;
}

/** Runs a command that writes, and reports it. Gives the exit code. */
export function runWriting(env: Env, { dryRun, json }: WriteFlags, command: WritingCommand): Promise<number> {
  return withBackend(env, dryRun ? 'dry run' : 'write', async (backend) => {
    const report = new ChangeReport(json === true);
    const onChange = report.add.bind(report);
    const outcome = await withProgress(command.unit, (watcher) => command.run(backend, { ...watcher, onChange }));
    // A running Lakeline gives its changes with its answer.
    outcome.changes.forEach(onChange);
    const own = report.count;
    // This reconcile's failures belong to other events: they stay listed as problems, and do not fail the command.
    const retried = dryRun || command.skipsReconcile ? undefined : await backend.finish(own === 0);
    retried?.changes.forEach(onChange);
    const problems = await backend.problems();
    if (json) {
      await report.printIn({ ...outcome, removed: report.removed, problems });
    } else {
      const count = counted(report.count, 'change');
      const result = report.count === 0 ? 'nothing to write' : dryRun ? `${count} planned, none sent` : count;
      const failed = outcome.failures.length > 0 ? `, ${outcome.failures.length} failed` : '';
      const excluded = outcome.excluded?.length ? `, ${outcome.excluded.length} left out` : '';
      const last = `${command.summary(outcome)}: ${command.result?.(outcome, own) ?? result}${excluded}${failed}`;
      const removals = report.removalLines(dryRun === true);
      const first = [...removals, ...(command.before?.(outcome) ?? [])];
      print(first);
      await report.printLines();
      // Repeat the summary of removals after a long report, since it has scrolled off the screen.
      print([...(first.length + report.lineCount > LINES_ON_A_SCREEN ? removals.slice(0, 1) : []), last]);
    }
    for (const { subject, reason } of outcome.failures) warn(`failed: ${subject}: ${reason}`);
    if (problems.length > 0 && !json) {
      warn(`${counted(problems.length, 'problem')}${dryRun ? ' would be listed' : ': see lakeline problems'}`);
    }
    return outcome.failures.length > 0 ? 1 : 0;
  });
}
