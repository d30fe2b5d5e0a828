import { startSandbox } from './index.ts';

const port = Number(process.argv[2] ?? 0);
if (!Number.isInteger(port) || port < 0 || port > 65535) {
  console.error('Usage: tsx test/sandbox/main.ts [PORT]');
  process.exit(2);
}

const { url } = await startSandbox(port);
console.log(`Sandbox catalog (a stand-in, not OpenMetadata) ready on ${url}`);
