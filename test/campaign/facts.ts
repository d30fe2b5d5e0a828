// A catalog's state as flat facts, so that any two can be compared line by line.

/** The kinds of fact that the generator knows without asking Lakeline. The rest is compared with the quiet run alone. */
const FORESEEN = ['exists', 'columns', 'description', 'tag', 'version', 'rows', 'edge', 'run', 'result', 'doubled'];

export class Facts extends Map<string, string> {
  /** Those that a person wrote. */
  readonly persons = new Set<string>();

  stateAsPersons(entity: string, kind: string, detail: string, value: string): void {
    this.state(entity, kind, detail, value);
    this.persons.add([entity, kind, detail].join(' | '));
  }
  /** An empty value is no fact. */
  state(entity: string, kind: string, detail: string, value: unknown): void {
    const key = [entity, kind, detail].join(' | ');
    if (value === undefined || value === '') this.delete(key);
    else this.set(key, typeof value === 'string' ? value : JSON.stringify(value));
  }

  foreseen(): Facts {
    return new Facts([...this].filter(([key]) => FORESEEN.includes(key.split(' | ')[1] ?? '')));
  }
}

export interface Difference {
  fact: string;
  /** A fact is lost if the catalog lacks it, and wrong if the catalog says otherwise or should not say it. */
  verdict: 'lost' | 'wrong';
  expected?: string;
  found?: string;
  /** What was compared with what. */
  between: string;
}

export function differences(expected: Facts, found: Facts, between: string): Difference[] {
  return [...new Set([...expected.keys(), ...found.keys()])]
    .filter((fact) => expected.get(fact) !== found.get(fact))
    .map((fact) => ({
      fact,
      verdict: found.has(fact) ? 'wrong' : 'lost',
      expected: expected.get(fact),
      found: found.get(fact),
      between,
    }));
}
