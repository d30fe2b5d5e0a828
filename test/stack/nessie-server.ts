import { onTestFinished } from 'vitest';
import { nessieClient } from './nessie-client.ts';
import { runNessie } from './servers.ts';
import { createBucket, stack } from './stack.ts';

/** An empty Nessie with a warehouse on MinIO, for the running test. */
export async function startNessie(settings: Record<string, string> = {}) {
  const bucket = await createBucket();
  const { url, stop } = await runNessie(`s3://${bucket}/`, stack().s3Env, settings);
  onTestFinished(stop);
  return { bucket, ...nessieClient(url) };
}
