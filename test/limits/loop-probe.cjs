// Preloaded into the server by measure.ts. It answers each message with the longest stall of the loop since the last.
const { readFileSync } = require('node:fs');
const { isMainThread } = require('node:worker_threads');

/** Of this thread alone, which other processes do not lengthen as they do the time on the clock. */
const cpuMs = () => Number.parseInt(readFileSync('/proc/thread-self/schedstat', 'latin1'), 10) / 1e6;

if (isMainThread) {
  let last = { cpu: cpuMs(), wall: performance.now() };
  let longest = { cpu: 0, wall: 0 };
  const tick = () => {
    const now = { cpu: cpuMs(), wall: performance.now() };
    longest = { cpu: Math.max(longest.cpu, now.cpu - last.cpu), wall: Math.max(longest.wall, now.wall - last.wall) };
    last = now;
  };
  setInterval(tick, 10).unref();
  process.on('disconnect', () => process.exit());
  process.on('message', () => {
    tick();
    process.send(longest);
    longest = { cpu: 0, wall: 0 };
  });
}
