import * as z from 'zod';
import type { Step } from '../../shared/engine/adopt/survey.ts';
import type { Operation } from '../../shared/function.ts';
import { byText } from '../../shared/util/collections.ts';

/** Limits only the listed plan. The counts still cover every step. */
const MOST_STEPS_LISTED = 50_000;

const user = z.string().trim().min(1).max(256);

const input = z.strictObject({
  /** The earlier feeder's users or bots in the catalog. */
  writtenBy: z.union([user, z.array(user).min(1).max(20)], 'give the name of a user or bot, or a list of them'),
  /** Without `yes`, the answer is the plan and nothing is stored. */
  yes: z.boolean().optional(),
});

export interface Answer {
  acted: boolean;
  adopted: Record<Step['type'], number>;
  /** Tables that the feeder's user created, but that may come from a crawler. They are not adopted. */
  doubtful: number;
  plan: Step[];
}

export const adopt: Operation<z.output<typeof input>, 'maintenance'> = {
  name: 'adopt',
  summary: "Makes an earlier feeder's edges, pipelines and auto-created tables ours. Without yes, it only plans",
  needs: 'maintenance',
  input,
  async run({ writtenBy, yes = false }, { engine, dryRun, fail, progress }): Promise<Answer> {
    const answer: Answer = {
      acted: yes && !dryRun,
      adopted: { edge: 0, pipeline: 0, table: 0 },
      doubtful: 0,
      plan: [],
    };
    const note = (step: Step): void => {
      answer.adopted[step.type]++;
      if (answer.plan.length < MOST_STEPS_LISTED) answer.plan.push(step);
    };
    await engine.takeover.adopt([writtenBy].flat(), { acts: yes, note, noteDoubt: () => answer.doubtful++, progress });
    if (yes) await engine.takeover.settle(fail);
    answer.plan.sort((one, other) => byText(one.type, other.type) || byText(one.name, other.name));
    return answer;
  },
};
