#!/usr/bin/env node
const SETTLED_MS = 2000;

// This applies only to files that are loaded later, so the program is imported below.
process.setSourceMapsEnabled(true);
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});
setTimeout(keepHeapSmall, SETTLED_MS).unref();

const { main } = await import('./cli/program.ts');
process.exitCode = await main(process.argv.slice(2), process.env);

/**
 * On a large machine V8 lets garbage grow to three times what is alive. This waits until the start is over, because
 * Node's own compiled code is of no use once a flag has changed.
 */
function keepHeapSmall(): void {
  process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=30');
}
