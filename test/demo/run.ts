// Shows Lakeline at work with nothing but Node: npm run demo [-- --seconds N]
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { playDemo } from './play.ts';

/** Without a terminal nobody can press Ctrl-C, and a script must not wait for ever. */
const UNATTENDED_SECONDS = 30;

const { seconds: asked } = parseArgs({ options: { seconds: { type: 'string' } } }).values;
if (asked !== undefined && !/^\d{1,6}$/.test(asked)) {
  console.error('--seconds takes a whole number of up to six digits');
  process.exit(2);
}
const isAttended = process.stdin.isTTY && !process.env.CI;
const seconds = asked === undefined ? (isAttended ? undefined : UNATTENDED_SECONDS) : Number(asked);

// Exiting ends the server, and removes the demo's files.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));

const demo = await playDemo(console.log);
const until = seconds === undefined ? 'until Ctrl-C' : `for ${seconds} s (npm run demo -- --seconds N sets that)`;
console.log(`\nThe console stays up ${until}. Its links to OpenMetadata lead nowhere, as the sandbox has no pages.`);
console.log(demo.url);

if (seconds !== undefined) {
  await sleep(seconds * 1000);
  await demo.stop();
}
