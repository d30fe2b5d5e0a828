import type { LakeEvent } from './envelope.ts';

/** Where events wait for their function. */
export interface Queue {
  /** Resolves once they are safe. Rejects with `Unavailable`, or with `InvalidInput` for an event that it will never take. */
  publish(functionName: string, events: LakeEvent[]): Promise<void>;
  close(): Promise<void>;
}

