import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { CHECKOUT } from '../../support/build.ts';
import type { Json } from '../../support/catalog.ts';
import { tempConfig, tempFolder } from '../../support/temp.ts';
import { serverScript } from '../server-process.ts';

const run = promisify(execFile);

export const CHART = join(CHECKOUT, 'deploy', 'chart');
export const ILUM_VALUES = join(CHECKOUT, 'deploy', 'values-ilum.yaml');
export const RELEASE = 'lakeline';

let tools: Promise<string> | undefined;

/** Runs helm with none of the user's settings, so it reaches no cluster but the one given. */
export async function helm(args: string[], kubeconfig = '/dev/null'): Promise<string> {
  tools ??= run(serverScript('kube'), ['--tools']).then(({ stdout }) => stdout.trim());
  const env = { HOME: tempFolder(), KUBECONFIG: kubeconfig };
  return (await run(join(await tools, 'helm'), args, { env, maxBuffer: 16 * 1024 * 1024 })).stdout;
}

/** Each layer is a file's path or the values themselves. Later ones win. */
export function valuesArgs(...layers: (string | object)[]): string[] {
  return layers.flatMap((layer) => ['--values', typeof layer === 'string' ? layer : tempConfig(layer)]);
}

/** Every object of the release in the namespace `lake`, hooks included. */
export async function render(...layers: (string | object)[]): Promise<Json[]> {
  const text = await helm(['template', RELEASE, CHART, '--namespace', 'lake', ...valuesArgs(...layers)]);
  return parseAllDocuments(text).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    return document.toJS() ?? [];
  });
}
