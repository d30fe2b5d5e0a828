import type { Change } from '../../shared/engine/state/session.ts';
import { type Removed, removedBy } from '../../shared/engine/write/removals.ts';
import { PackedList } from '../../shared/util/packed-list.ts';
import { changeLines, plain, printInPieces } from './output.ts';
import { removalLines } from './removals.ts';

/** Takes a command's changes as they happen. They are printed at its end, since its removals come first. */
export class ChangeReport {
  /** Each change as it will be printed. */
  private readonly texts: PackedList<string> = new PackedList();
  /** Only as much as decides what was removed. */
  private readonly removing: Change[] = [];
  lineCount: number = 0;

  constructor(private readonly json: boolean) {}

  get count(): number {
    return this.texts.length;
  }

  get removed(): Removed {
    return removedBy(this.removing);
  }

  add(change: Change): void {
    const { action, type, name, removes } = change;
    const mayBringBack = this.removing.length > 0 && (action === 'create' || action === 'restore');
    if (removes?.length || mayBringBack) this.removing.push({ action, type, name, removes, details: [] });
    const lines = this.json ? JSON.stringify(change, null, 2).split('\n') : changeLines(change).map(plain);
    this.texts.push(this.json ? `    ${lines.join('\n    ')}` : `${lines.join('\n')}\n`);
    this.lineCount += lines.length;
  }

  removalLines(dryRun: boolean): string[] {
    return this.count > 0 ? removalLines(this.removing, dryRun) : [];
  }

  printLines(): Promise<void> {
    return printInPieces(this.texts);
  }

  /** Prints the answer, with the changes as its `changes`. */
  printIn(answer: object): Promise<void> {
    const opening = '\n  "changes": [';
    const [head, tail] = JSON.stringify({ ...answer, changes: [] }, null, 2).split(opening);
    const { texts } = this;
    function* pieces(): Generator<string> {
      yield head + opening;
      let comma = '';
      for (const text of texts) {
        yield `${comma}\n${text}`;
        comma = ',';
      }
      yield `${comma && '\n  '}${tail}\n`;
    }
    return printInPieces(pieces());
  }
}
