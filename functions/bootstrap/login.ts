import type { Operation } from 'fast-json-patch';
import { isInClear, readSecret } from './bot-reader.ts';
import type { DesiredLogin } from './desired-logins.ts';
import { COLLECTIONS, type Entity, type Kind } from './entities.ts';
import type { Note } from './memory.ts';
import { noteOverrides, pathsOf, type Run, warn } from './run.ts';
import { operationsFor, type Setting, valueAt } from './setting.ts';
import { compare, fingerprintOf, fingerprintsOf, UNSTATED } from './three-way.ts';

/** A service or a dbt pipeline, and the login that may be stored in it. */
export interface Holder {
  kind: Kind;
  /** The key of the entity's own note in `Memory`. */
  key: string;
  entity: Entity & { updatedAt?: number };
  login: DesiredLogin;
  /** An enabled pipeline uses the login. */
  isNeeded: boolean;
  /** The config no longer covers the entity, so a changed login is not written to it. */
  isFrozen: boolean;
  /** Patches the entity, and returns whether the patch was stored. */
  write(operations: Operation[], details: string[]): Promise<boolean>;
}

/** Whose secret the entity has. `unclaimed` equals the config's secret, but no known run wrote it. */
type Found = 'none' | 'ours' | 'unclaimed' | 'theirs' | 'unreadable';

const noteKey = (key: string): string => `login of ${key}`;

/** The login settings for a new entity or connection. Noted before the write, whose reply may be lost. */
export async function firstLogin(
  run: Run,
  key: string,
  login: DesiredLogin | undefined,
  isNeeded: boolean,
): Promise<Setting[]> {
  if (!login) return [];
  const { user, secret } = login;
  const { memory } = run;
  await memory.set(noteKey(key), {
    fingerprints: fingerprintsOf([user, secret], memory.salt),
    stored: isNeeded && secret.value !== undefined ? [fingerprintOf(secret, memory.salt)] : [],
    withheld: !isNeeded,
  });
  if (isNeeded) warnOfFallback(run, secret);
  return [user, isNeeded ? secret : blank(login)];
}

/** Every bot can read secrets in the catalog, so our secret is stored only while a pipeline needs it. */
export async function settleLogin(run: Run, holder: Holder): Promise<void> {
  const { memory } = run;
  const { entity, login, isNeeded, isFrozen } = holder;
  const { user, secret } = login;
  const note = await noteOf(run, holder);
  if (!note && isFrozen) return;
  const last = note?.fingerprints ?? {};
  const stored = note?.stored ?? [];
  const verdict = compare(isFrozen ? [] : [user, secret], entity, last, memory.salt);
  const isRotated = isNeeded && verdict.apply.includes(secret);
  const isInPlace = isNeeded && stored.length > 0 && !note?.withheld;
  const found = isRotated || isInPlace ? undefined : await inspect(run, holder, stored);
  const edits = isNeeded
    ? [...verdict.apply, ...(found === 'none' ? restored(run, holder, verdict.apply, last) : [])]
    : withdrawn(login, found, verdict.apply);
  noteOverrides(run, entity.fullyQualifiedName, pathsOf(verdict.overridden));
  warnOfDoubt(run, holder, found, note);

  const written = edits.includes(secret) ? [fingerprintOf(secret, memory.salt)] : [];
  const isGone = !isNeeded && found === 'ours';
  if (edits.length > 0) {
    // Note both secrets: until the reply arrives, the catalog may have either the old or the new.
    const either = [...new Set([...stored, ...written])];
    const withheld = isGone || found === 'none' || note?.withheld;
    await memory.set(noteKey(holder.key), { id: entity.id, fingerprints: last, stored: either, withheld });
    // Fail the patch if the entity changed since we read it: a person may have entered a secret.
    const guard: Operation = { op: 'test', path: '/updatedAt', value: entity.updatedAt };
    if (!(await holder.write([guard, ...operationsFor(entity, edits)], pathsOf(edits)))) return;
  }
  const isKept = !isGone && found !== 'none' && found !== 'theirs';
  await memory.set(noteKey(holder.key), {
    id: entity.id,
    fingerprints: verdict.fingerprints,
    stored: written.length > 0 || !isKept ? written : stored,
    withheld:
      written.length === 0 && (isGone || found === 'none' || (found === 'unreadable' && note?.withheld === true)),
  });
}

/** Whether a secret that we wrote may still be in the entity. */
export async function mayHoldOurs(run: Run, holder: Holder): Promise<boolean> {
  if (valueAt(holder.entity, holder.login.secret.path) === undefined) return false;
  return Boolean((await noteOf(run, holder))?.stored?.length);
}

/**
 * The login's note. An older ledger has the login in the entity's own note, which does not say whether we wrote the
 * secret or found it.
 */
async function noteOf(run: Run, holder: Holder): Promise<Note | undefined> {
  const { memory } = run;
  const { key, entity, login } = holder;
  const own = memory.get(noteKey(key));
  if (own && (own.id ?? entity.id) === entity.id) return own;
  const fingerprints = memory.fingerprintsFor(key, entity.id);
  const given = fingerprints[login.secret.path];
  if (given === undefined) return undefined;
  if (await cameWithSecret(run, holder)) return { fingerprints, stored: [] };
  if (given !== UNSTATED) return { fingerprints, stored: [given] };
  const { secret, fallback } = login;
  return { fingerprints, stored: fallback ? [fingerprintOf({ ...secret, value: fallback }, memory.salt)] : [] };
}

/** Whether somebody else made the entity, and gave it a secret. */
async function cameWithSecret({ admin }: Run, { kind, entity, login }: Holder): Promise<boolean> {
  const first = await admin.api.get<{ updatedBy?: string }>(`${COLLECTIONS[kind]}/${entity.id}/versions/0.1`);
  return first?.updatedBy !== admin.name && valueAt(first, login.secret.path) !== undefined;
}

async function inspect(run: Run, { kind, entity, login }: Holder, stored: string[]): Promise<Found> {
  const { secret, placeholder } = login;
  const shown = valueAt(entity, secret.path);
  // Where the secret is required, a connection without it logs in some other way.
  if (shown === undefined) return placeholder === undefined ? 'none' : 'theirs';
  const value = isInClear(shown) ? shown : await readSecret(run, kind, entity.fullyQualifiedName, secret.path);
  if (value === undefined) return 'unreadable';
  if (value === placeholder || value === '') return 'none';
  if (stored.length > 0 && stored.includes(fingerprintOf({ ...secret, value }, run.memory.salt))) return 'ours';
  return !secret.unstated && value === secret.value ? 'unclaimed' : 'theirs';
}

/**
 * The edits that put a missing secret back. None unless the user name came from the config: a different or missing user
 * name is somebody's choice.
 */
function restored(run: Run, { entity, login }: Holder, edits: Setting[], last: Note['fingerprints']): Setting[] {
  const { user, secret } = login;
  const name = edits.includes(user) ? user.value : valueAt(entity, user.path);
  if (name === undefined) return [];
  const differs = !user.unstated && name !== user.value;
  if (differs && fingerprintOf({ ...user, value: name }, run.memory.salt) !== last[user.path]) return [];
  // Use the fallback only if no earlier run was given a real password, which the fallback must not replace.
  if (!secret.unstated || (secret.value !== undefined && last[secret.path] === UNSTATED)) {
    warnOfFallback(run, secret);
    return differs ? [user, secret] : [secret];
  }
  warn(run, `${entity.fullyQualifiedName} has an enabled pipeline and no secret. Set ${login.variable}`);
  return [];
}

/** The edits for a login that no pipeline needs. Somebody else's secret stays, and so does its user name. */
function withdrawn(login: DesiredLogin, found: Found | undefined, edits: Setting[]): Setting[] {
  const names = edits.filter((setting) => setting === login.user);
  if (found === 'ours') return [...names, blank(login)];
  return found === 'none' ? names : [];
}

function blank({ secret, placeholder }: DesiredLogin): Setting {
  return { path: secret.path, value: placeholder };
}

function warnOfFallback(run: Run, { unstated, value }: Setting): void {
  if (unstated && value !== undefined)
    warn(run, 'No password was given for Superset, so its service has the default one');
}

function warnOfDoubt(run: Run, { entity, isNeeded }: Holder, found: Found | undefined, note: Note | undefined): void {
  const name = entity.fullyQualifiedName;
  if (isNeeded) {
    if (found !== 'unreadable' || !note?.withheld) return;
    warn(run, `${name} has an enabled pipeline, and no bot can read whether it has a secret. Enter it in the UI`);
  } else if (found === 'unclaimed' || (found === 'unreadable' && note?.stored?.length)) {
    warn(
      run,
      `No pipeline needs the secret in ${name}. It stays, since a person may have put it there. Remove it in the UI`,
    );
  }
}
