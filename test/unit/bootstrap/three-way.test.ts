import { describe, expect, it } from 'vitest';
import { IfGiven, operationsFor, settingsIn } from '../../../functions/bootstrap/setting.ts';
import { compare, fingerprintsOf } from '../../../functions/bootstrap/three-way.ts';

function verdict(last: object | undefined, wanted: object, held: object) {
  const past = fingerprintsOf(settingsIn(last ?? {}), 'salt');
  const { apply, overridden } = compare(settingsIn(wanted), held, past, 'salt');
  return { apply: apply.map(({ path }) => path), overridden: overridden.map(({ path }) => path) };
}

const login = (user?: string, password?: string) => ({
  user: new IfGiven(user, { login: true }),
  password: new IfGiven(password, { login: true, secret: true }),
});

describe('the three-way rule', () => {
  it.each([
    ['nothing changed', 'a', 'a', 'a', [], []],
    ['the operator changed it', 'a', 'a', 'b', [], ['host']],
    ['the operator removed it', 'a', 'a', undefined, [], ['host']],
    ['values changed it', 'a', 'b', 'a', ['host'], []],
    ['values removed it', 'a', undefined, 'a', ['host'], []],
    ['both changed it', 'a', 'b', 'c', ['host'], []],
    ['both changed it alike', 'a', 'b', 'b', [], []],
  ])('when %s', (_case, last, wanted, held, apply, overridden) => {
    expect(verdict({ host: last }, { host: wanted }, { host: held })).toEqual({ apply, overridden });
  });

  it('takes a difference with no past for an override', () => {
    expect(verdict(undefined, { host: 'a' }, { host: 'b' })).toEqual({ apply: [], overridden: ['host'] });
  });

  it("writes the user name with a new password, which would not fit the operator's", () => {
    const held = { user: 'theirs', password: '*********' };
    expect(verdict(login('ours', 'one'), login('ours', 'two'), held).apply).toEqual(['user', 'password']);
  });

  it('writes a login that is given for the first time, and keeps one that is no longer given', () => {
    expect(verdict(login(), login('ours', 'one'), {}).apply).toEqual(['user', 'password']);
    expect(verdict(login('ours', 'one'), login(), { user: 'ours' })).toEqual({ apply: [], overridden: [] });
  });

  it('hashes one secret differently for each ledger', () => {
    const settings = settingsIn(login('ours', 'one'));
    expect(fingerprintsOf(settings, 'one').password).not.toBe(fingerprintsOf(settings, 'two').password);
  });
});

describe('a patch', () => {
  it('adds missing parents once, and removes only what is there', () => {
    const settings = settingsIn({ a: { b: { c: 1, d: 2 }, old: undefined, never: undefined } });
    expect(operationsFor({ a: { old: 0, password: '*********' } }, settings)).toEqual([
      { op: 'add', path: '/a/b', value: { c: 1 } },
      { op: 'add', path: '/a/b/d', value: 2 },
      { op: 'remove', path: '/a/old' },
    ]);
  });
});
