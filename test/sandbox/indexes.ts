// Indexes that keep the cost of a call flat, so that a benchmark's growth is the client's.
import type { Edge, Row } from './model.ts';

export class Groups<Key, Member> extends Map<Key, Set<Member>> {
  add(key: Key, member: Member): void {
    this.set(key, (this.get(key) ?? new Set<Member>()).add(member));
  }

  of(key: Key): Member[] {
    return [...(this.get(key) ?? [])];
  }
}

/** Edges by their key, and by either end. */
export class Edges extends Map<string, Edge> {
  /** Keys of deleted edges stay, and are skipped. */
  private readonly keysByEnd = new Groups<Row, string>();

  override set(key: string, edge: Edge): this {
    for (const end of this.has(key) ? [] : [edge.from, edge.to]) {
      this.keysByEnd.get(end)?.delete(key);
      this.keysByEnd.add(end, key);
    }
    return super.set(key, edge);
  }

  /** Oldest first. For a pipeline, also the edges that name it. */
  touching(row: Row): Edge[] {
    if (row.kind.type !== 'pipeline') return this.keysByEnd.of(row).flatMap((key) => this.get(key) ?? []);
    return [...this.values()].filter(
      ({ from, to, details }) => from === row || to === row || details.pipeline?.id === row.entity.id,
    );
  }
}

/** Rows by the words, between dots and slashes, that their names and locations have ever had. */
export class Words {
  private readonly rows = new Groups<string, Row>();
  private readonly sorted: string[] = [];

  add(row: Row, text: string): void {
    for (const word of wordsIn(text)) {
      if (!this.rows.has(word)) this.sorted.splice(this.placeOf(word), 0, word);
      this.rows.add(word, row);
    }
  }

  /** At least the rows that match a wildcard pattern. Undefined if no word of it starts with plain text. */
  candidates(pattern: string): Set<Row> | undefined {
    const choices = wordsIn(pattern).flatMap((word) => {
      const [start = ''] = word.split(/[*?\\]/);
      if (start === '') return [];
      const words = start === word ? [word] : this.sorted.slice(this.placeOf(start), this.placeOf(`${start}\uffff`));
      return { words, size: words.reduce((sum, one) => sum + (this.rows.get(one)?.size ?? 0), 0) };
    });
    const [rarest] = choices.sort((left, right) => left.size - right.size);
    return rarest && new Set(rarest.words.flatMap((word) => this.rows.of(word)));
  }

  private placeOf(word: string): number {
    let [low, high] = [0, this.sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.sorted[middle] as string) < word) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

function wordsIn(text: string): string[] {
  // Upper case, since a letter's lower case can depend on where in a word it stands.
  return text.toUpperCase().split(/[./]/);
}
