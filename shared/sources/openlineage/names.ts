import type { Identifier } from '../../../events/openlineage-facets.ts';
import type { Config } from '../../config/schema.ts';
import { matchesPattern } from '../../resolver/patterns.ts';

/** What differs from run to run: Trino's query ids, UUIDs, dates with their times, long numbers and hashes. */
const VARYING = [
  /\d{8}_\d{6}_\d{5}_[a-z0-9]{5}/,
  /[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}/,
  /(?:19|20)\d\d([-_/]?)(?:0[1-9]|1[0-2])\1(?:[0-2]\d|3[01])(?:[-_ t]?\d\d(?:[-_:]?\d\d){0,2}(?:[._]\d{3,9})?(?:z|[+_-]\d\d[:_]?\d\d)?)?/,
  // Five digits with a leading zero are a job's sequence number, as in part_00012, and are kept.
  /(?!0\d{4}(?!\d))\d{5,}(?:_\d+)?/,
  /(?=[a-f]*\d)[0-9a-f]{8,}/,
];

/** A date or a count of seconds may follow a word directly. */
const START = /(?<![a-z0-9])|(?<=[a-z])(?=(?:19|20)\d{6}|\d{10})/;

const VARYING_PART = new RegExp(
  `[-_. /:]{0,2}(?:${START.source})(?:${VARYING.map(({ source }) => source).join('|')})(?![a-z0-9])`,
  'gi',
);

/** The name that all of a job's runs share, so that pipelines and tasks do not multiply. */
export function steadyJob(config: Config, { namespace, name }: Identifier): Identifier {
  const rule = config.jobs.find(({ match }) => matchesPattern(match, name));
  return { namespace, name: rule?.name ?? (name.replace(VARYING_PART, '').replace(/^[-_. ]+/, '') || 'query') };
}

/** A run id of this form is never used twice, so it needs no namespace to tell it from others. */
export const UUID: RegExp = /^[\da-f]{8}-[\da-f]{4}-[1-8][\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/i;
