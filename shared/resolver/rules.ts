import { splitFqn } from '../catalog/fqn.ts';
import type { Config, LocationRule, NamespaceRule } from '../config/schema.ts';
import { plainLocation } from './plain-location.ts';

/** The first rule for this location, and the parts of the FQN that it gives. */
export function locationRuleFor(config: Config, location: string): { rule: LocationRule; parts: string[] } | undefined {
  const names = location.split('/');
  for (const rule of config.locations) {
    const patterns = plainLocation(rule.location).split('/');
    const values = new Map<string, string>();
    if (patterns.length !== names.length) continue;
    if (!patterns.every((pattern, index) => capture(pattern, names[index] ?? '', values))) continue;
    // Split first, so that a dot in a folder's name stays within its part.
    const parts = splitFqn(rule.table).map((part) => part.replace(/\{\w+\}/g, (name) => values.get(name) ?? name));
    return { rule, parts };
  }
  return undefined;
}

export function namespaceRuleFor(config: Config, namespace: string, name: string): NamespaceRule | undefined {
  return config.namespaces.find(
    (rule) =>
      matchesPattern(rule.namespace.toLowerCase().replace(/\/$/, ''), namespace.toLowerCase().replace(/\/$/, '')) &&
      (rule.catalog === undefined || splitFqn(name)[0]?.toLowerCase() === rule.catalog.toLowerCase()),
  );
}

/** `*` matches any text. */
export function matchesPattern(pattern: string, text: string): boolean {
  return capture(pattern, text, new Map());
}

/** Matches text with a pattern of literal text, `*` and `{placeholder}`. */
function capture(pattern: string, text: string, values: Map<string, string>): boolean {
  const pieces = pattern.split(/(\{\w+\}|\*)/);
  const source = pieces.map((piece, index) => {
    if (index % 2 === 0) return piece.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    return piece === '*' ? '(.*?)' : '(.+?)';
  });
  const match = new RegExp(`^${source.join('')}$`, 's').exec(text);
  for (const [index, value] of match?.slice(1).entries() ?? []) values.set(pieces[index * 2 + 1] ?? '', value);
  return match !== null;
}
