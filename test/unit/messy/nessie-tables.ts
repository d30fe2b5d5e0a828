import { expect } from 'vitest';
import { Unavailable } from '../../../shared/util/errors.ts';
import { field, tableMetadata } from '../../support/nessie-metadata.ts';
import { openSite, SITE } from './scripted-site.ts';

export const fqn = (name: string) => `${SITE}_nessie.${SITE}.iceberg.${name}`;

/** Tables whose first column, `x`, is described with the table's name. */
export async function curated(...names: string[]) {
  const hooks = { before: async (_call) => {} };
  const transport = ({ send, close }) => ({ close, send: (call) => hooks.before(call).then(() => send(call)) });
  const { world, prepare } = await openSite({ transport });
  const tableAt = new Map();
  let created = 0;
  function write(name: string, columns: string[]): void {
    const description = tableAt.get(name)?.description ?? `t${++created}`;
    const table = { description, name, file: `${description}/metadata/${columns.join('')}.metadata.json` };
    const fields = columns.map((column, index) => field(index + 1, column));
    prepare({
      put: { [table.file]: tableMetadata(`s3://${SITE}/${description}`, { fields, comment: description }) },
      branch: { put: table },
    });
    tableAt.set(name, table);
  }
  const poll = () => world.command('nessie');
  for (const name of names) write(name, ['x', 'y']);
  await poll();
  for (const name of names) await world.curate(fqn(name), 'x', name);
  return {
    ...world,
    hooks,
    write,
    poll,
    rename(from: string, to: string): void {
      tableAt.set(to, { ...tableAt.get(from), name: to }).delete(from);
      prepare({ branch: { remove: from, put: tableAt.get(to) } });
    },
    texts: async (name: string) => (await world.person.table(fqn(name))).columns.map((one) => one.description),
    /** A poll that ends at the first call of these methods. */
    async pollWithout(...methods: string[]): Promise<void> {
      hooks.before = async ({ method }) => {
        if (methods.includes(method)) throw new Unavailable('The catalog is down');
      };
      await expect(poll()).rejects.toBeInstanceOf(Unavailable);
      hooks.before = async () => {};
    },
  };
}
