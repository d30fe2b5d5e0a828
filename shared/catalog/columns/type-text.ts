import type { SourceField, SourceType } from './source-column.ts';

const DEEPEST = 50;

/** Reads `array<struct<a:int>>`, `ROW(a INTEGER)`, `VARCHAR[]` and the like. What it cannot read stays a scalar. */
export function parseTypeText(spelling: string, depth = 0): SourceType {
  const text = spelling.trim();
  const scalar: SourceType = { kind: 'scalar', text };
  if (depth > DEEPEST) return scalar;
  if (text.endsWith('[]')) return { kind: 'array', element: parseTypeText(text.slice(0, -2), depth + 1) };
  const [, name, inner] = /^(array|list|map|struct|row|record)\s*(?:[<(](.*)[>)])?$/is.exec(text) ?? [];
  if (name === undefined) return scalar;
  const parts = splitOutsideBrackets(inner ?? '');
  const typeAt = (index: number): SourceType => parseTypeText(parts[index] ?? '', depth + 1);
  if (/^(array|list)$/i.test(name)) return { kind: 'array', element: typeAt(0) };
  if (name.toLowerCase() === 'map') return { kind: 'map', key: typeAt(0), value: typeAt(1) };
  return { kind: 'struct', fields: parts.flatMap((part) => fieldIn(part, depth + 1)) };
}

function fieldIn(text: string, depth: number): SourceField[] {
  const [, quoted, bare, type = ''] = /^(?:[`"]([^`"]+)[`"]|([^\s:]+))[\s:]*(.*)$/s.exec(text) ?? [];
  const name = quoted ?? bare;
  return name === undefined ? [] : [{ name, type: parseTypeText(type, depth) }];
}

function splitOutsideBrackets(text: string): string[] {
  const parts: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of text.matchAll(/`[^`]*`|"[^"]*"|[<>(),]/g)) {
    if (token === '<' || token === '(') depth++;
    else if (token === '>' || token === ')') depth--;
    else if (token === ',' && depth === 0) {
      parts.push(text.slice(start, index));
      start = index + 1;
    }
  }
  return [...parts, text.slice(start)].map((part) => part.trim()).filter((part) => part !== '');
}
