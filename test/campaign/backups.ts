import { execFileSync } from 'node:child_process';
import type { Cluster } from './cluster.ts';
import type { Pause, Step } from './steps.ts';
import type { Setting } from './workers.ts';

/** Backs up and restores the catalog or the ledger, by the steps in docs/ledger.md. */
export class Backups {
  isMending = false;
  private restore?: () => void;
  private comeBack?: () => void;
  private sentSince: Step[] = [];

  constructor(
    private readonly setting: Setting,
    private readonly cluster: Cluster,
    private readonly untilIdle: () => Promise<void>,
  ) {}

  sent(step: Step): void {
    this.sentSince.push(step);
  }

  async act(pause: Pause): Promise<void> {
    const { site, postgres, watch } = this.setting;
    if (pause === 'catalog backup') {
      // What a person writes after a backup is in no database once that is restored.
      this.comeBack = await site.person.leave(() => watch.pause());
      this.restore = site.catalog.backUp?.();
    }
    if (pause === 'catalog restore') {
      if (this.restore) await this.restoreAndMend(pause);
      this.comeBack?.();
    }
    if (pause === 'ledger backup') {
      const dump = ['--clean', '--if-exists', '--table', 'lakeline_*', postgres.url];
      const input = execFileSync('pg_dump', dump, { maxBuffer: Infinity });
      const load = ['--quiet', '--single-transaction', '--set', 'ON_ERROR_STOP=1', postgres.url];
      this.restore = () => void execFileSync('psql', load, { input });
      this.sentSince = [];
    }
    if (pause === 'ledger restore') await this.restoreAndMend(pause, this.sentSince);
  }

  private async restoreAndMend(fault: string, again: Step[] = []): Promise<void> {
    const { cluster, setting } = this;
    await cluster.whileStopped(() => this.restore?.());
    cluster.count(fault);
    for (const step of again) await cluster.send(step);
    await this.untilIdle();
    setting.history.note('reassert');
    this.isMending = true;
    // One fault breaks the first attempt off. More would only have the call start over, until its patience ends.
    cluster.proxy.isCalming = true;
    await cluster.reconcile({ reassert: true });
    cluster.proxy.isCalm = true;
    while (!(await cluster.reconcile({ reassert: true }))) await setting.watch.pause(1000);
    cluster.proxy.isCalm = false;
    cluster.proxy.isCalming = false;
    this.isMending = false;
    await this.untilIdle();
  }
}
