import { pbkdf2Sync } from 'node:crypto';
import { canonicalJson, sameJson } from '../../shared/util/collections.ts';
import { type Setting, valueAt } from './setting.ts';

const ROUNDS_FOR_SECRETS = 100_000;
export const UNSTATED = 'unstated';

/** For each setting's path, a salted hash of the value that the config last gave it. */
export type Fingerprints = Record<string, string>;

export interface Verdict {
  /** Changed in the config since the last run. */
  apply: Setting[];
  /** Unchanged in the config and different in the catalog: somebody chose that. */
  overridden: Setting[];
  /** What to remember once `apply` is written. */
  fingerprints: Fingerprints;
}

/**
 * Decides what to write by comparing the config with its last applied fingerprints, so secrets need not be read back.
 * The observed state only spares needless writes. A setting with no earlier fingerprint does not count as changed.
 */
export function compare(settings: Setting[], observed: object, last: Fingerprints, salt: string): Verdict {
  const fingerprints = fingerprintsOf(settings, salt, last);
  const stated = settings.filter(({ unstated }) => !unstated);
  const isEdited = ({ path }: Setting): boolean => last[path] !== undefined && last[path] !== fingerprints[path];
  const isNewLogin = stated.some((setting) => setting.login && isEdited(setting));
  const isDue = (setting: Setting): boolean => isEdited(setting) || (isNewLogin && setting.login === true);
  const differs = ({ path, value }: Setting): boolean => !sameJson(valueAt(observed, path) ?? '', value ?? '');
  return {
    apply: stated.filter((setting) => isDue(setting) && (setting.secret || differs(setting))),
    overridden: stated.filter((setting) => !isDue(setting) && !setting.secret && differs(setting)),
    fingerprints,
  };
}

export function fingerprintsOf(settings: Setting[], salt: string, last: Fingerprints = {}): Fingerprints {
  const current = settings.map((setting) => [
    setting.path,
    setting.unstated ? (last[setting.path] ?? UNSTATED) : fingerprintOf(setting, salt),
  ]);
  return { ...last, ...Object.fromEntries(current) };
}

export function fingerprintOf({ path, value, secret }: Setting, salt: string): string {
  const rounds = secret ? ROUNDS_FOR_SECRETS : 1;
  return pbkdf2Sync(canonicalJson(value), salt + path, rounds, 16, 'sha256').toString('base64url');
}
