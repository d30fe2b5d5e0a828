// The settings of `lakeline serve`. They are apart from settings.ts, which must not load the functions.
import { FUNCTIONS, functionNamed } from '../../functions/index.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { SettingsError } from '../../shared/util/errors.ts';
import { type Env, setting } from '../../shared/util/env.ts';

export function functionsIn(env: Env): LakeFunction[] {
  return functionsNamedBy(env, 'LAKELINE_FUNCTIONS') ?? FUNCTIONS;
}

export function deployedFunctionsIn(env: Env): LakeFunction[] {
  return functionsNamedBy(env, 'LAKELINE_FUNCTIONS_DEPLOYED') ?? FUNCTIONS;
}

function functionsNamedBy(env: Env, variable: string): LakeFunction[] | undefined {
  const names = setting(env, variable)?.toLowerCase();
  if (names === undefined) return undefined;
  const wanted = names.split(/[\s,]+/).filter((name) => name !== '' && name !== 'none');
  const unknown = wanted.find((name) => !functionNamed(name));
  if (unknown === undefined) return FUNCTIONS.filter(({ name }) => wanted.includes(name));
  throw new SettingsError(`${variable} names ${unknown}. There are: ${FUNCTIONS.map(({ name }) => name).join(', ')}`);
}

export function portIn(env: Env): number {
  const port = setting(env, 'PORT') ?? '8080';
  if (!/^\d{1,5}$/.test(port) || Number(port) > 65_535)
    throw new SettingsError('PORT must be a number from 0 to 65535');
  return Number(port);
}
