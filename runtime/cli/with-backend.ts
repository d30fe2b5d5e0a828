import { type Env, tokenSetting, urlSetting } from '../../shared/util/env.ts';
import type { Access, Backend } from './backend.ts';

export async function withBackend<Result>(
  env: Env,
  access: Access,
  task: (backend: Backend) => Promise<Result>,
): Promise<Result> {
  const url = urlSetting(env, 'LAKELINE_URL');
  const backend = url
    ? (await import('./remote-backend.ts')).remoteBackend(url, tokenSetting(env, 'LAKELINE_TOKEN'), access !== 'write')
    : await (await import('./local-backend.ts')).localBackend(env, access);
  try {
    return await task(backend);
  } finally {
    await backend.close();
  }
}
