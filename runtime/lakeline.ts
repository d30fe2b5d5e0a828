import { main } from './cli/program.ts';

const SETTLED_MS = 2000;

/** What `scripts/launch.js` calls. */
export async function run(): Promise<void> {
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  // A reader that has seen enough, such as `head`, is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') throw error;
  });
  setTimeout(keepHeapSmall, SETTLED_MS).unref();
  process.exitCode = await main(process.argv.slice(2), process.env);
}

/**
 * On a large machine V8 lets garbage grow to three times what is alive. This waits until the start is over, because
 * Node's own compiled code is of no use once a flag has changed.
 */
function keepHeapSmall(): void {
  process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=30');
}

/** The build calls this, and keeps what V8 compiles meanwhile: the code that a server needs before its first answer. */
export async function loadCommonCode(): Promise<void> {
  await Promise.all([import('./serve.ts'), import('./kafka/bus.ts'), import('pg')]);
}
