import type { ExecutionStatus, RunRecord } from '../../shared/claims/record.ts';
import type { Result } from '../../shared/sources/dbt/results.ts';
import { byText } from '../../shared/util/collections.ts';
import { clipped } from '../../shared/util/text.ts';

const LONGEST_MESSAGE = 2000;
const LONGEST_TRACE = 8000;

/** An incremental model is a `partial success` if some of its batches failed. */
const FAILURES = ['error', 'fail', 'runtime error', 'partial success'];

export type Outcome = Pick<Result, 'id' | 'at' | 'startedAt' | 'status' | 'message'>;

/** One invocation of dbt as a pipeline's run. `tasks` has each task's name, by the id of its node. */
export function statusOf(results: Outcome[], tasks: Map<string, string>): RunRecord['status'] {
  const startOf = ({ startedAt, at }: Outcome): number => Math.min(startedAt ?? at, at);
  const nameOf = ({ id }: Outcome): string => tasks.get(id) ?? id;
  // A failed test or hook fails the invocation too, but a model says more about why.
  const failures = results
    .filter((result) => outcomeOf(result) === 'Failed')
    .sort((one, other) => Number(tasks.has(other.id)) - Number(tasks.has(one.id)) || one.at - other.at);
  const messages = failures.map((one) => clipped(`${nameOf(one)}: ${one.message ?? one.status}`, LONGEST_MESSAGE));
  const [first] = failures;
  const error = first && {
    errorMessage: `${messages[0]}${failures.length > 1 ? `\n\nand ${failures.length - 1} more` : ''}`,
    stackTrace: failures.length > 1 ? clipped(messages.join('\n\n'), LONGEST_TRACE) : undefined,
    failedTask: tasks.get(first.id),
  };
  return {
    timestamp: results.reduce((first, result) => Math.min(first, startOf(result)), Infinity),
    endTime: results.reduce((last, { at }) => Math.max(last, at), 0),
    executionStatus: error ? 'Failed' : 'Successful',
    error,
    taskStatus: results
      .filter(({ id }) => tasks.has(id))
      .map((one) => ({ name: nameOf(one), executionStatus: outcomeOf(one), startTime: startOf(one), endTime: one.at }))
      .sort((one, other) => byText(one.name, other.name)),
  };
}

function outcomeOf({ status = '' }: Outcome): ExecutionStatus {
  return FAILURES.includes(status) ? 'Failed' : ['success', 'warn'].includes(status) ? 'Successful' : 'Skipped';
}
