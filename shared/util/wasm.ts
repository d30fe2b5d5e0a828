import { setFlagsFromString } from 'node:v8';

/**
 * Has V8 run WebAssembly that is loaded from now on without optimising it. That would take up to 120 MiB, for the SQL
 * parser as for undici's HTTP parser, and more time than it saves.
 */
export function leaveWasmUnoptimised(): void {
  setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
}
