import { migrationNames } from '../../shared/ledger/migrations.ts';
import { type Finding, findingsOf, listed } from './finding.ts';

const { ok, failed } = findingsOf('ledger');

/** Compares a writable ledger's applied migrations with those that this version knows. */
export function judgeMigrations(ledger: string, applied: string[]): Finding {
  const known = migrationNames();
  const unknown = applied.filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    return failed(`${ledger} was migrated by a newer Lakeline (${listed(unknown)})`, 'Run that version of Lakeline');
  }
  if (applied.length === known.length) return ok(`${ledger} is writable and migrated`);
  return ok(`${ledger} is writable, and will be ${applied.length > 0 ? 'migrated' : 'set up'} when first used`);
}
