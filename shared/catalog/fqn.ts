import { createHash } from 'node:crypto';

const LONGEST_NAME = 256;

/** A name that the server accepts, escaped as the official connectors escape it, so both reach one entity. */
export function safeName(name: string): string {
  const escaped = name
    .replaceAll('::', '__reserved__colon__')
    .replaceAll('>', '__reserved__arrow__')
    .replaceAll('"', '__reserved__quote__')
    .replace(/[\p{Cc}\u2028\u2029]/gu, (character) => `__reserved__u${character.charCodeAt(0).toString(16)}__`);
  if (escaped.length <= LONGEST_NAME) return escaped || '__reserved__empty__';
  // Keep the end, which is the most telling part of a path. The hash keeps long names distinct.
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 12);
  return `${hash}~${escaped.slice(hash.length + 1 - LONGEST_NAME).replace(/^\p{Cs}/u, '')}`;
}

export function joinFqn(parts: readonly string[]): string {
  return parts.map((part) => (part.includes('.') ? `"${part}"` : part)).join('.');
}

export function splitFqn(fqn: string): string[] {
  return [...fqn.matchAll(/"([^"]*)"|([^.]+)/g)].map((match) => match[1] ?? match[0]);
}

export function parentFqn(fqn: string): string {
  return joinFqn(splitFqn(fqn).slice(0, -1));
}

export function lastName(fqn: string): string {
  return splitFqn(fqn).at(-1) ?? fqn;
}
