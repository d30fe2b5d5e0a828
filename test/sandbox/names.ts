import { createHash } from 'node:crypto';
import { badRequest } from './errors.ts';

const MAX_FQN_LENGTH = 3072;

/** The fully qualified name of `name` under `parent`. A part with a dot in it is quoted. */
export function qualify(parent: string | undefined, name: string): string {
  if (name.includes('"')) throw badRequest(`Invalid name ${name}`);
  const part = name.includes('.') ? `"${name}"` : name;
  const fqn = parent === undefined ? part : `${parent}.${part}`;
  if (fqn.length > MAX_FQN_LENGTH) throw badRequest(`A fully qualified name may have ${MAX_FQN_LENGTH} characters`);
  return fqn;
}

/** Respells a name from a request as it is stored: quotes around a part without a dot mean nothing. */
export function normalize(fqn: string): string {
  return fqn.replace(/"([^"]*)"/g, (quoted, part: string) => (part.includes('.') ? quoted : part));
}

export function uuidFrom(seed: string): string {
  const hex = createHash('md5').update(seed).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-');
}
