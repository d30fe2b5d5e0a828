import type { Scratch } from './scratch.ts';

/** One behaviour of the server. It is tried with the calls that the engine makes. */
export interface Probe {
  name: string;
  assumes: string;
  /** What the user would suffer if the server were worse than that. */
  otherwise: string;
  /** A deviation only costs retries or time, so it is reported as a warning. */
  minor?: true;
  /** Throws if the server is worse than we assume. If it is more lenient, returns text that says how. */
  run(scratch: Scratch): Promise<string | undefined> | Promise<void>;
}

/** The probe cannot be tried without leaving something behind. */
export class NotTried extends Error {}
