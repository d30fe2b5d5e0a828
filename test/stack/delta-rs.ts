import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import type { Json } from '../support/catalog.ts';
import { cleanEnv, type Env } from '../support/lakeline.ts';
import { pythonWith } from './python.ts';

export interface DeltaRs {
  /** One commit, which creates the table if need be. `extra` names a further column. */
  append(location: string, rows: number, extra?: string): Promise<void>;
  /** Writes a checkpoint and deletes the commits before it. */
  cleanLog(location: string): Promise<void>;
  /** What delta-rs itself reads from the table, in the shape of `factsIn`. */
  facts(location: string): Promise<Json>;
  close(): void;
}

/** Starts the real delta-rs writer. It answers commands in order. */
export async function startDeltaRs(s3Env: Env): Promise<DeltaRs> {
  const python = await pythonWith(['deltalake==1.7.0', 'pyarrow==27.0.0']);
  const child = spawn(python, [fileURLToPath(new URL('delta-rs.py', import.meta.url))], {
    env: cleanEnv({ ...s3Env, AWS_ALLOW_HTTP: 'true' }),
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function ask(...command: unknown[]): Promise<Json> {
    child.stdin.write(`${JSON.stringify(command)}\n`);
    const { value, done } = await answers.next();
    if (done) throw new Error(`delta-rs failed at ${command.join(' ')}`);
    return JSON.parse(value);
  }
  return {
    append: (location, rows, extra) => ask('append', location, rows, extra),
    cleanLog: (location) => ask('cleanLog', location),
    facts: (location) => ask('facts', location),
    close: () => child.stdin.end(),
  };
}

/** What a catalog entity says of its table. */
export function factsIn(entity: Json): Json {
  const { deltaVersion, deltaFileCount, deltaSizeBytes, deltaRowCount } = entity?.extension ?? {};
  const columns = entity?.columns.map(({ name }: Json) => name);
  return { columns, deltaVersion, deltaFileCount, deltaSizeBytes, deltaRowCount };
}
