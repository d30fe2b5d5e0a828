import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { confirming, type Marks, own } from '../../../shared/ownership/ownership.ts';
import { atOnce } from '../../../shared/util/event-loop.ts';

const value = fc.constantFrom('a', 'b', 'c', undefined);
const step = fc.oneof(
  fc.record({ by: fc.constant('source'), value, reply: fc.constantFrom('seen', 'lost', 'never sent') }),
  fc.record({ by: fc.constant('person'), value: fc.constantFrom('mine', undefined) }),
);
const slotsOf = (text: string | undefined) => (text === undefined ? {} : { slot: text });

describe('one value that a source and a person both write', () => {
  it("follows the source until a person touches it, and is then the person's", () => {
    fc.assert(
      fc.property(fc.array(step, { maxLength: 12 }), value, (steps, last) => {
        let observed: string | undefined;
        let marks: Marks = {};
        let personal: string | undefined;
        const apply = (desired: string | undefined, sent: boolean) => {
          const planned = own({ slots: slotsOf(observed), marks }, slotsOf(desired));
          if (sent) observed = planned.slots.slot;
          marks = atOnce(confirming(marks, planned.marks, slotsOf(observed)));
        };
        let removed = false;
        for (const { by, value: text, ...how } of steps) {
          if (by === 'source') {
            apply(text, !('reply' in how && how.reply === 'never sent'));
            // Once the source lets go there is nothing left to overrule.
            if (text === undefined) removed = false;
          } else if (text !== observed) {
            removed = text === undefined && 'slot' in marks;
            [observed, personal] = [text, text];
          }
        }
        apply(last, true);
        expect(observed).toBe(personal ?? (removed ? undefined : last));
      }),
      { seed: 20_250_121, numRuns: 2000 },
    );
  });

  it('is never ours if we found it there, even if it is what we wanted', () => {
    const found = own({ slots: { slot: 'same' }, marks: {} }, { slot: 'same' });
    expect(own(found, {}).slots).toEqual({ slot: 'same' });
    expect(own(found, { slot: 'newer' }).slots).toEqual({ slot: 'same' });
  });

  it('is still ours when the server has escaped it', () => {
    const { marks } = own({ slots: {}, marks: {} }, { slot: "it's <b>" });
    expect(own({ slots: { slot: 'it&#39;s &lt;b&gt;' }, marks }, {}).slots).toEqual({});
  });
});
