import { expect, test } from 'vitest';
import { readSnappy } from '../../../runtime/kafka/codecs.ts';

// The stack tests read what Java's producer writes in every codec. Other clients leave snappy unframed.
test('reads a bare snappy block', () => {
  const lengthThenLiteral = Buffer.from([5, 4 << 2, ...Buffer.from('hello')]);

  expect(readSnappy(lengthThenLiteral).toString()).toBe('hello');
});
