// The fault campaign's script in one process: events come late, and each backup is restored, but nothing fails.
import { rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { openStorage } from '../../../shared/storage/storage.ts';
import { differences } from '../../campaign/facts.ts';
import { Person } from '../../campaign/person.ts';
import { scriptOf } from '../../campaign/script.ts';
import { configOf } from '../../campaign/site.ts';
import { snapshotOf } from '../../campaign/snapshot.ts';
import type { Step } from '../../campaign/steps.ts';
import { writeFiles } from '../../e2e/dbt/artifacts.ts';
import { tablePointer } from '../../support/nessie-metadata.ts';
import { NessieStandIn } from '../../support/nessie-stand-in.ts';
import { S3StandIn } from '../../support/s3-stand-in.ts';
import { seeds } from '../../support/seeds.ts';
import { Dice } from '../lineage/histories.ts';
import { messyWorld } from './world.ts';

const SITE = 'lake1';

async function openSite() {
  const [s3, nessie] = [await S3StandIn.start(), await NessieStandIn.start()];
  for (const [name, value] of Object.entries(s3.env)) vi.stubEnv(name, value);
  onTestFinished(async () => void (await Promise.all([s3.close(), nessie.close(), vi.unstubAllEnvs()])));
  const storage = openStorage({ endpoint: s3.env.AWS_ENDPOINT_URL, region: 'us-east-1' });
  const world = messyWorld(undefined, { NESSIE_URL: nessie.url }, { storage });
  world.configure(configOf(SITE));
  nessie.refs.set(SITE, nessie.head());

  function prepare({ put = {}, remove = [], branch }: Step): void {
    for (const [key, text] of Object.entries(put))
      writeFiles(join(s3.root, SITE, dirname(key)), { [basename(key)]: text });
    for (const key of remove) rmSync(join(s3.root, SITE, key));
    if (branch?.undoes) nessie.refs.set(SITE, nessie.commits.get(nessie.head(SITE))?.parent as string);
    else if (branch) {
      const { put: table, remove: name } = branch;
      const content = table && tablePointer(table.description, `s3://${SITE}/${table.file}`);
      const added = table ? [{ key: ['iceberg', table.name], content }] : [];
      nessie.commit([...(name ? [{ key: ['iceberg', name] }] : []), ...added], SITE);
    }
  }

  function send({ kind, body }: Step): Promise<unknown> {
    if (kind === 'lineage') return world.command(kind, body);
    if (kind === 'govern' || kind === 'nessie') return world.command(kind, body.data);
    const key = decodeURIComponent(body.Records[0].s3.object.key);
    return world.deliver(kind, { location: `s3://${SITE}/${key.replace(/\/(_delta_log\/.*|manifest.json)/, '')}` });
  }
  return { world, prepare, send };
}

it.each(seeds(3))(
  'ends as the truth says after a restore of each backup, seed %i',
  { timeout: 120_000 },
  async (seed) => {
    const { world, prepare, send } = await openSite();
    const [dice, person] = [new Dice(seed), new Person(world.person, SITE)];
    const { steps, truth } = scriptOf(SITE, { seed, events: 200, endsAt: Date.now() });
    await person.createOwnTable();
    const late: Step[] = [];
    const sendLate = async () => {
      for (const step of dice.shuffled(late.splice(0))) await send(step);
    };
    let [restore, comeBack, backedUpAt] = [() => {}, () => {}, 0];

    for (const [index, step] of steps.entries()) {
      if (step.after || dice.oneIn(12)) await sendLate();
      if (step.after) await world.command('reconcile');
      if (step.after === 'catalog backup')
        [restore, comeBack] = [world.sandbox.backUp(), await person.leave(async () => {})];
      if (step.after === 'ledger backup') [restore, backedUpAt] = [world.backUpLedger(), index];

      if (step.after?.endsWith('restore')) {
        restore();
        if (step.after === 'ledger restore') for (const again of steps.slice(backedUpAt, index)) await send(again);
        await world.heal({ reassert: true });
        comeBack();
      }
      prepare(step);
      // A declaration that is called for by hand counts from then.
      if (step.kind !== 'govern' && dice.oneIn(2)) late.push(step);
      else await send(step);
      if (step.edit) person.intend(step.edit);
      await person.editSome();
    }
    await sendLate();
    await world.command('reconcile');
    await person.finish();

    const found = (await snapshotOf(world.person, SITE)).foreseen();
    expect([...differences(truth, found, 'the truth and the catalog'), ...person.losses]).toEqual([]);
  },
);
