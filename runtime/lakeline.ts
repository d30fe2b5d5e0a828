#!/usr/bin/env node
const SETTLED_MS = 2000;

// This applies only to files that are loaded later, so the program is imported below.
process.setSourceMapsEnabled(true);
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
// A closed pipe, as with `| head`, is not a failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});
setTimeout(keepHeapSmall, SETTLED_MS).unref();

const { main } = await import('./cli/program.ts');
process.exitCode = await main(process.argv.slice(2), process.env);

/**
 * On a large machine V8 lets garbage grow to three times the live heap. The flag is set only after start-up, because
 * changing a V8 flag invalidates Node's built-in code cache.
 */
function keepHeapSmall(): void {
  process.getBuiltinModule('node:v8').setFlagsFromString('--heap-growing-percent=30');
}
