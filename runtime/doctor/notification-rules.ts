import type { NotificationConfiguration } from '@aws-sdk/client-s3';
import { unique } from '../../shared/util/collections.ts';

export interface Rule {
  target: string;
  events: string[];
  prefix: string;
  suffix: string;
}

/** Writers commit with a PUT, or with a copy in place of a rename. A large commit is a multipart upload. */
export const WRITES = ['Put', 'Copy', 'CompleteMultipartUpload'].map((name) => `s3:ObjectCreated:${name}`);
export const DELETES = ['s3:ObjectRemoved:Delete'];

/** A placeholder for any table's folder. No real filter contains this name. */
export const ANY_TABLE = 'any~table/';

export function rulesIn(configuration: NotificationConfiguration): Rule[] {
  const { QueueConfigurations = [], TopicConfigurations = [], LambdaFunctionConfigurations = [] } = configuration;
  const rules = [
    ...QueueConfigurations.map((rule) => ({ ...rule, target: rule.QueueArn })),
    ...TopicConfigurations.map((rule) => ({ ...rule, target: rule.TopicArn })),
    ...LambdaFunctionConfigurations.map((rule) => ({ ...rule, target: rule.LambdaFunctionArn })),
  ].map(({ target = '', Events = [], Filter }): Rule => {
    const filter = (name: string): string =>
      Filter?.Key?.FilterRules?.find(({ Name }) => Name?.toLowerCase() === name)?.Value ?? '';
    return { target, events: Events, prefix: filter('prefix'), suffix: filter('suffix') };
  });
  const eventBridge = { target: 'EventBridge', events: [...WRITES, ...DELETES], prefix: '', suffix: '' };
  return configuration.EventBridgeConfiguration ? [...rules, eventBridge] : rules;
}

export function isMinio({ target }: Rule): boolean {
  return target.startsWith('arn:minio:');
}

/** Whether each of these events, for each of these keys, is sent by some rule. */
export function sends(rules: Rule[], events: string[], keys: string[]): boolean {
  const names = (rule: Rule, event: string): boolean => rule.events.some((named) => matchesWildcards(named, event));
  return events.every((event) => keys.every((key) => rules.some((rule) => names(rule, event) && passes(rule, key))));
}

/** The keys of two sample commits for the table in `folder`, which is empty or ends in a slash. */
export function commitsOf(folder: string): string[] {
  return [7, 10].map((version) => `${folder}_delta_log/${String(version).padStart(20, '0')}.json`);
}

/** For each rule, the folder of a table that its prefix lets through. */
export function foldersMeantBy(rules: Rule[]): string[] {
  return unique(
    rules.map(({ prefix }) => {
      const [folder = '', log] = prefix.replaceAll('*', ANY_TABLE).replaceAll('//', '/').split('_delta_log');
      return log === undefined ? folder + ANY_TABLE : folder;
    }),
    // Drop the empty folder: the prefix `_delta_log/` is meant for every table, but matches only at the bucket's root.
  ).filter((folder) => folder !== '');
}

export function describeRule({ target, events, prefix, suffix }: Rule): string {
  const filters = [prefix && `prefix "${prefix}"`, suffix && `suffix "${suffix}"`].filter(Boolean);
  return `${target} gets ${events.join(', ')}${filters.length > 0 ? ` with ${filters.join(' and ')}` : ''}`;
}

/** MinIO treats `*` in a filter as a wildcard. AWS takes it literally. */
function passes(rule: Rule, key: string): boolean {
  const { prefix, suffix } = rule;
  return isMinio(rule) ? matchesWildcards(`${prefix}*${suffix}`, key) : key.startsWith(prefix) && key.endsWith(suffix);
}

function matchesWildcards(pattern: string, text: string): boolean {
  const [first = '', ...parts] = pattern.split('*');
  const last = parts.pop();
  if (last === undefined) return text === first;
  let position = first.length;
  for (const part of parts) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.startsWith(first) && text.endsWith(last) && position <= text.length - last.length;
}
