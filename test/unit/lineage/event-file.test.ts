import { Readable } from 'node:stream';
import { expect, it } from 'vitest';
import { entriesIn } from '../../../events/event-file.ts';

const [A, B, C] = ['a', 'b', 'c'].map((name) => ({ job: { name }, inputs: [{ name }] }));
const line = (value: unknown) => JSON.stringify(value);
const printed = (value: unknown) => JSON.stringify(value, null, 2);

async function read(...parts: string[]): Promise<unknown[]> {
  const found = [];
  for await (const entry of entriesIn(Readable.from(parts.join('\n').split('\n'))))
    found.push('error' in entry ? entry.position : entry.event);
  return found;
}

it.each([
  ['one a line, with blank lines', [line(A), '', line(B), line(C), ' ']],
  ['printed one after another', [printed(A), printed(B), printed(C)]],
  ['in printed arrays one after another', [printed([A]), printed([B, C])]],
  ['in an array, one a line', ['[', `${line(A)},`, `${line(B)},`, line(C), ']']],
  ['in {events}', [printed({ events: [A, B, C] })]],
  ['printed with no indentation', [printed([A, B, C]).replace(/^ +/gm, '')]],
])('reads events %s', async (_, parts) => {
  expect(await read(...parts)).toEqual([A, B, C]);
});

it('loses only the bad line, wherever it is cut off', async () => {
  for (let length = 1; length < line(B).length; length++) {
    expect(await read(line(A), line(B).slice(0, length), line(C))).toEqual([A, 'line 2', C]);
  }
});

it('reads on after lines of a log, and names each of them', async () => {
  const log = ['[main] INFO starting,', 'WARN slow,'];
  expect(await read(...log, line(A), 'bye', 'bye', line(B))).toEqual(['line 1', 'line 2', A, 'line 4', 'line 5', B]);
});

it('reads Python’s NaN and Infinity as null, and leaves those words alone in text', async () => {
  expect(await read('{"job": {"name": "a \\" NaN"}, "min": NaN, "max": -Infinity}', line(B))).toEqual([
    { job: { name: 'a " NaN' }, min: null, max: null },
    B,
  ]);
});
