import { closest, distance } from 'fastest-levenshtein';

/** At most `longest` characters and an ellipsis, never ending in half a character. */
export function clipped(text: string, longest: number): string {
  return text.length <= longest ? text : `${text.slice(0, longest).replace(/\p{Cs}$/u, '')}…`;
}

export function didYouMean(name: string, known: string[]): string | undefined {
  const byLowerCase = new Map(known.map((other) => [other.toLowerCase(), other]));
  if (known.length === 0) return undefined;
  const nearest = closest(name.toLowerCase(), [...byLowerCase.keys()]);
  const isNear = distance(name.toLowerCase(), nearest) <= Math.max(name.length, nearest.length) * 0.6;
  return isNear ? `Did you mean ${byLowerCase.get(nearest)}?` : undefined;
}
