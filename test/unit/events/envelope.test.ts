import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createEvent, MAX_KEY_LENGTH } from '../../../events/envelope.ts';
import { seeded } from './mangle.ts';

const eventWithKey = (key: string) => createEvent({ type: 't', source: '/s', key, data: {} });

test('keeps a given id and time, and sets subject and partition key from the key', () => {
  const given = { type: 't', source: '/s', data: { n: 1 }, id: '7', time: '2024-01-01T00:00:00Z' };

  expect(createEvent({ ...given, key: 's3://a/b' })).toEqual({
    ...given,
    subject: 's3://a/b',
    partitionkey: 's3://a/b',
  });
});

test('gives each event its own id and a time', () => {
  expect(eventWithKey('k').id).not.toBe(eventWithKey('k').id);
  expect(Date.parse(String(eventWithKey('k').time))).toBeGreaterThan(0);
});

test('escapes what a header cannot hold', () => {
  expect(eventWithKey('a b%"\n表').subject).toBe('a%20b%25%22%0A%E8%A1%A8');
});

test('an empty key sets no subject, which CloudEvents forbids to be empty', () => {
  expect(eventWithKey('')).not.toHaveProperty('subject');
});

test('any key becomes bounded ASCII, and stays apart from a key that differs only at its end', () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary', maxLength: 400, size: 'max' }), (key) => {
      const { partitionkey } = eventWithKey(`${key}a`);
      expect(partitionkey).toMatch(new RegExp(`^[!-~]{1,${MAX_KEY_LENGTH}}$`));
      expect(partitionkey).toBe(eventWithKey(`${key}a`).partitionkey);
      expect(partitionkey).not.toBe(eventWithKey(`${key}b`).partitionkey);
    }),
    { ...seeded, numRuns: 200 },
  );
});
