import { createHmac, timingSafeEqual } from 'node:crypto';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import type { Env } from '../../shared/util/env.ts';
import { holderOfSetting } from '../access/tokens.ts';

// Any pod can write to a Broker, and a Trigger presents no token. So what we publish is signed.

export const SIGNATURE = 'lakelinesignature';
/** The key of the event's copy in the backlog. */
export const COPY = 'lakelinecopy';

/** An event that is more than a hint, and has no valid signature. */
export class Unsigned extends InvalidInput {}

export interface Signer {
  /** Undefined where no token is set. */
  sign(event: LakeEvent): Promise<string | undefined>;
  verifies(event: LakeEvent): Promise<boolean>;
}

/** The key comes from `LAKELINE_TOKEN`. If its file has several tokens, the first signs and any of them verifies. */
export function signerFor(env: Env): Signer {
  const [holder] = holderOfSetting(env, 'LAKELINE_TOKEN');
  const keys = async (): Promise<Buffer[]> => (await holder?.hashes()) ?? [];
  return {
    async sign(event): Promise<string | undefined> {
      const [key] = await keys();
      return key && signatureOf(event, key).toString('base64url');
    },
    async verifies(event): Promise<boolean> {
      const given = Buffer.from(event.extensions?.[SIGNATURE] ?? '', 'base64url');
      return given.length === 32 && (await keys()).some((key) => timingSafeEqual(given, signatureOf(event, key)));
    },
  };
}

/** The time is signed as epoch ms, since Knative reformats its text. */
function signatureOf({ type, time = '', extensions, data }: LakeEvent, key: Buffer): Buffer {
  const signed = ['lakeline event', type, Date.parse(time), extensions?.[COPY], data ?? null];
  return createHmac('sha256', key).update(JSON.stringify(signed)).digest();
}
