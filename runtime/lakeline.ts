import { main } from './cli/program.ts';

/** What `scripts/launch.js` calls. */
export async function run(): Promise<void> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  // A reader that has seen enough, such as `head`, is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
  process.exitCode = await main(process.argv.slice(2), process.env);
}

/** The build calls this, and keeps what V8 compiles meanwhile: the code that a server needs before its first answer. */
export async function loadCommonCode(): Promise<void> {
  await Promise.all([import('./serve.ts'), import('./kafka/bus.ts'), import('pg')]);
}
