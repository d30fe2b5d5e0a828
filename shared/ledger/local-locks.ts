import { EventEmitter } from 'node:events';

const MOST_KEYS_WATCHED = 8;

/** The keys that this process has leased or is asking for. Waiting for one of them takes no call to the database. */
export class LocalLocks {
  private readonly keys: Set<string> = new Set();
  private readonly releases: EventEmitter = new EventEmitter().setMaxListeners(0);

  has(key: string): boolean {
    return this.keys.has(key);
  }

  /** Takes every key, or else holds none. `lease` is called only if they are all free here. */
  async acquire(keys: string[], lease: () => Promise<boolean>): Promise<boolean> {
    if (keys.some((key) => this.keys.has(key))) return false;
    for (const key of keys) this.keys.add(key);
    let isLeased = false;
    try {
      isLeased = await lease();
      return isLeased;
    } finally {
      // Nobody is woken, or two waiters for another process's lock would keep waking each other.
      if (!isLeased) for (const key of keys) this.keys.delete(key);
    }
  }

  release(keys: string[]): void {
    for (const key of keys) this.keys.delete(key);
    for (const key of keys) this.releases.emit(`key ${key}`);
  }

  /** Resolves when this process releases one of the keys, and at the latest after the pause. */
  nextRelease(keys: string[], pauseMs: number): Promise<void> {
    const names = keys.slice(0, MOST_KEYS_WATCHED).map((key) => `key ${key}`);
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        for (const name of names) this.releases.off(name, wake);
        resolve();
      };
      const timer = setTimeout(wake, pauseMs);
      for (const name of names) this.releases.on(name, wake);
    });
  }
}
