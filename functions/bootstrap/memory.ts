import { randomBytes } from 'node:crypto';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { AdminContext } from '../../shared/function.ts';
import { sameJson } from '../../shared/util/collections.ts';
import type { Fingerprints } from './three-way.ts';

const CHECKPOINT = 'bootstrap memory';

/** What bootstrap remembers of one entity. First stored before the entity is created, without an id. */
export interface Note {
  id?: string;
  fingerprints: Fingerprints;
  /** A pipeline of ours that is still to be deployed and run. */
  unstarted?: boolean;
  /** For a login: the fingerprints of secrets that we wrote and that may still be in the entity. */
  stored?: string[];
  /** For a login: the entity had no secret when we last checked. */
  withheld?: boolean;
}

interface State {
  install: string;
  salt: string;
  notes: Record<string, Note>;
}

/** What earlier runs applied. Each note is stored at once, so a crash loses one step at most. */
export class Memory {
  private constructor(
    private readonly context: AdminContext,
    private readonly state: State,
  ) {}

  /** Drops the notes of another installation, so that a wiped catalog is not mistaken for an operator's deletions. */
  static async load(context: AdminContext, install: string): Promise<Memory> {
    const stored = await readCheckpoint<State>(context.clients.ledger, CHECKPOINT);
    const state = stored?.install === install ? stored : { install, salt: randomBytes(16).toString('hex'), notes: {} };
    return new Memory(context, state);
  }

  get salt(): string {
    return this.state.salt;
  }

  get(key: string): Note | undefined {
    return this.state.notes[key];
  }

  /** Empty for an entity that is new to us, or that has taken the name of one that we knew. */
  fingerprintsFor(key: string, id: string): Fingerprints {
    const note = this.get(key);
    return note && (note.id ?? id) === id ? note.fingerprints : {};
  }

  /** The keys that start with `prefix`, with the prefix removed. */
  keysAfter(prefix: string): string[] {
    return Object.keys(this.state.notes).flatMap((key) => (key.startsWith(prefix) ? [key.slice(prefix.length)] : []));
  }

  async set(key: string, note: Note): Promise<void> {
    if (sameJson(this.get(key), note)) return;
    this.state.notes[key] = note;
    await this.context.engine.apply(CHECKPOINT, async () => ({
      checkpoints: [{ key: CHECKPOINT, state: this.state }],
    }));
  }
}
