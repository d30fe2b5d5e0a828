import { type Kysely, sql } from 'kysely';
import { groupBy } from '../collections.ts';
import { perStatement, type Rows, type Tables } from './rows.ts';
import type { Row, ShelfName, Write } from './store.ts';

export function sqliteRows(db: Kysely<Tables>): Rows {
  return {
    read: (shelf, by, values): Promise<Row[]> =>
      db.selectFrom(`lakeline_${shelf}`).select(['key', 'group', 'json']).where(by, 'in', values).execute(),
    commit: (writes, lease): Promise<boolean> =>
      db.transaction().execute(async (transaction) => {
        if (lease) {
          // As a write, this also takes the file's lock, so that nobody takes the lease over before we commit.
          const held = await transaction
            .updateTable('lakeline_leases')
            .set({ holder: lease.holder })
            .where('holder', '=', lease.holder)
            .executeTakeFirst();
          if (held.numUpdatedRows < lease.keys.length) return false;
        }
        for (const own of groupBy(writes, ({ shelf }) => shelf).values()) {
          for (const chunk of perStatement(own)) await writeRows(transaction, own[0].shelf, chunk);
        }
        return true;
      }),
  };
}

async function writeRows(db: Kysely<Tables>, shelf: ShelfName, writes: Write[]): Promise<void> {
  const table = `lakeline_${shelf}` as const;
  const removed = writes.filter((write) => write.json === null).map((write) => write.key);
  const rows = writes.flatMap(({ key, group, json }) =>
    json === null ? [] : [{ key, group, json, updated_at: Date.now() }],
  );
  if (removed.length > 0) await db.deleteFrom(table).where('key', 'in', removed).execute();
  if (rows.length === 0) return;
  const replacement = {
    group: sql.ref<string>('excluded.group'),
    json: sql.ref<string>('excluded.json'),
    updated_at: sql.ref<number>('excluded.updated_at'),
  };
  await db
    .insertInto(table)
    .values(rows)
    .onConflict((conflict) => conflict.column('key').doUpdateSet(replacement))
    .execute();
}
