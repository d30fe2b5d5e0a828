import { createHash, timingSafeEqual } from 'node:crypto';
import type { Config } from '../../shared/config/schema.ts';
import { type Env, setting, tokenSetting } from '../../shared/util/env.ts';
import { SettingsError } from '../../shared/util/errors.ts';
import { followFile } from '../../shared/util/secret-file.ts';
import { type Caller, callerWith } from './caller.ts';

/** A caller, and the hashes of the tokens that are valid for it now. */
export interface Holder {
  caller: Caller;
  hashes(): Buffer[] | Promise<Buffer[] | undefined>;
}

const hashOf = (token: string): Buffer => createHash('sha256').update(token).digest();

/** One token a line, so that the old and the new are both valid during a rotation. */
const hashesIn = (text: string): Buffer[] => (text.match(/\S+/g) ?? []).map(hashOf);

function holder(caller: Caller, text: string | undefined, file: string | undefined): Holder[] {
  if (text === undefined) return file === undefined ? [] : [{ caller, hashes: followFile(file, hashesIn) }];
  const hashes = hashesIn(text);
  return [{ caller, hashes: (): Buffer[] => hashes }];
}

/** The token in the setting `name`, or else the tokens in the file that `<name>_FILE` points to. */
export function holderOfSetting(env: Env, name: string, rights?: string[]): Holder[] {
  return holder(callerWith(name, rights), tokenSetting(env, name), setting(env, `${name}_FILE`));
}

export function namedHolders(env: Env, { access }: Config): Holder[] {
  return access.tokens.flatMap(({ name, env: variable, file, may }) => {
    const text = variable && setting(env, variable);
    // The message omits the variable's name: someone may have put the token itself there.
    if (variable && !text) throw new SettingsError(`The environment variable of the token ${name} is not set`);
    return holder(callerWith(name, may), text, file);
  });
}

/** Compares fixed-length hashes and never stops early, so timing reveals nothing about any token. */
export async function holderOf(holders: Holder[], token: string): Promise<Caller | undefined> {
  const presented = hashOf(token);
  let found: Caller | undefined;
  for (const { caller, hashes } of holders) {
    for (const hash of (await hashes()) ?? []) if (timingSafeEqual(hash, presented)) found ??= caller;
  }
  return found;
}
