import { RESTART_REPLICAS } from '../../catalog/catalog.ts';
import { indexColumns } from '../../catalog/columns/column-index.ts';
import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { splitFqn } from '../../catalog/fqn.ts';
import type { Claim } from '../../claims/claim.ts';
import { baseOf, beforeRename, type Dataset, isLocation, parseDataset } from '../../claims/dataset.ts';
import { gather, renamesOf } from '../../claims/gather.ts';
import { existenceOf } from '../../claims/merge.ts';
import { claimsMentioning } from '../../claims/store.ts';
import type { LedgerReader, Lock } from '../../ledger/ledger.ts';
import type { LastApplied, Present } from '../../ownership/last-applied.ts';
import { type Binding, bindings } from '../../resolver/binding.ts';
import { looksLikeCopy } from '../../resolver/copies.ts';
import { plainLocation } from '../../storage/location.ts';
import { sameJson, unique } from '../../util/collections.ts';
import { isOnlyOurs, isPlaceholder } from '../plan/found.ts';
import { type Departure, moves } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { type Correction, type Hop, showsOurProperties } from '../write/departures.ts';
import { look } from '../write/finish.ts';
import { MOVED } from './moved-names.ts';

// Decides what is transferred when datasets leave an entity. Curation belongs to the table that it was written about.

/** `arriving` are the new bindings. Undefined when these datasets take nothing along. */
export async function hopFor(
  session: Session,
  lock: Lock,
  group: [Departure, ...Departure[]],
  arriving: Binding[],
): Promise<Hop | undefined> {
  const { ledger } = session;
  const lead = group.find(({ renamed }) => renamed) ?? group.find(({ from }) => isLocation(from.dataset)) ?? group[0];
  const { from, to, renamed } = lead;
  const key = entityKey(from.entity);
  const copy = group.some((departure) => departure.to.evidence === 'moved');
  // The first is remembered, to find the table again. A rename leaves its folder to whichever table comes next.
  const datasets = unique([...(renamed && !copy ? [lead] : []), ...group].map((departure) => departure.to.dataset));
  const staying = (await ledger.inGroups(bindings, [key])).filter(({ dataset }) => !datasets.includes(dataset));
  const left = existenceOf(
    await gather(
      ledger,
      staying.map(({ dataset }) => dataset),
    ),
  );
  // A folder that a dropped table's successor reuses takes nothing along. A table that is renamed again does.
  const isLeftEmpty = left?.state === 'gone' ? left.source === 'storage' || datasets.some(isFormer) : !left;
  const isTableMoved =
    renamed ||
    copy ||
    group.every((departure) => departure.to.renamedAt !== undefined) ||
    group.some(isRenamedInMetastore);
  if (isTableMoved && !renamed && !isLeftEmpty) return undefined;
  const renames = renamed ? await claimsMentioning(ledger, 'renamed', [baseOf(to.dataset)]) : [];
  // The name of a moved folder follows its table. It takes nothing along if the folder's log has no successor after all.
  if (renamed && !copy && isLeftByFolder(to.dataset, renames)) return undefined;
  // A folder that only pointed to a moved table has its own log again. Nothing on this entity belongs to it.
  const folders = group.filter((departure) => isLocation(departure.from.dataset));
  if (!isTableMoved && folders.length > 0 && folders.every((one) => one.from.evidence === 'moved')) return undefined;

  const origin = await look(session, lock, from.entity);
  if (origin?.observed.extensionHidden)
    throw new Error(`${from.entity.fqn} moves once the catalog can show its custom properties. ${RESTART_REPLICAS}`);
  const newcomers = arriving.filter(({ entity }) => entityKey(entity) === key).map(({ dataset }) => dataset);
  const hop = { from: from.entity, to: to.entity, datasets, origin, copy, lasting: copy };
  /** The hop that only forwards what is still pending for this table. */
  const forwarding = async (identity: string | undefined): Promise<Hop | undefined> =>
    (await ledger.inGroups(moves, [key])).some((move) => move.origin.identity === identity)
      ? { ...hop, origin: undefined }
      : undefined;
  const absent = origin && (await absentTable(ledger, datasets, origin.lastApplied));
  if (absent) return forwarding(absent);
  const made = origin && (await madeAlready(session, lock, { ...hop, origin }, arriving));
  if (made) return { ...hop, made };
  if (!isTableMoved) {
    const correction = origin && correctionOf(group, origin.lastApplied, { staying, newcomers, isLeftEmpty });
    return origin || isLeftEmpty ? { ...hop, correction } : undefined;
  }
  // One rename is often reported twice, a moment apart. Or the table has been back, and was not written here.
  if (renamed && origin?.lastApplied.retired && sameJson(origin.lastApplied.movedTo, to.entity))
    return forwarding(origin.lastApplied.identity);
  return { ...hop, lasting: copy || (renamed && renames.every((claim) => claim.source !== 'storage')) };
}

function correctionOf(
  group: Departure[],
  lastApplied: LastApplied,
  { staying, newcomers, isLeftEmpty }: { staying: Binding[]; newcomers: Dataset[]; isLeftEmpty: boolean },
): Correction {
  const datasets = group.map(({ from }) => from.dataset);
  const evidence = new Set(group.map(({ from }) => from.evidence));
  const [location, successor] = [datasets.find(isLocation), newcomers.find(isLocation)];
  const wasCopy = location !== undefined && successor !== undefined && looksLikeCopy(location, successor);
  // People knew the entity by its name, and the name has gone to a table with better evidence.
  const isOusted = successor !== undefined && lastApplied.identity !== undefined && (wasCopy || !evidence.has('rule'));
  const waiting = (lastApplied.curatedFor ?? []).filter((dataset) => !datasets.includes(dataset));
  const hasDropped = staying.some((one) => isLocation(one.dataset) && one.evidence !== 'moved');
  const others = [...staying.map(({ dataset }) => dataset), ...newcomers, ...waiting];

  const isAlone = isLeftEmpty && waiting.length === 0 && !(hasDropped && evidence.has('rule'));
  let about: Correction['about'] = 'own columns';
  if (isOusted) about = 'nothing';
  else if (isAlone && (evidence.has('catalog') || evidence.has('metastore'))) about = 'all';
  else if (isAlone && newcomers.length === 0 && isAsFound(lastApplied)) about = 'edits';
  return {
    shared: isOusted || !isAlone || !isOnlyOurs(lastApplied),
    about,
    others,
    mistaken: wasCopy || evidence.has('rule'),
    displaced: isOusted && !wasCopy,
  };
}

/** Whether the source has every column that the entity was found with, as the same table would. */
function isAsFound({ found, columns }: LastApplied): boolean {
  if (!found) return false;
  const stated = new Set(Object.values(columns).flatMap((known) => (known.source && known.found) ?? []));
  return isPlaceholder(found.columns) || indexColumns(found.columns).every(({ key }) => stated.has(key));
}

/** Whether the catalog already shows this move, which comes up again when the ledger is restored from a backup. */
async function madeAlready(
  session: Session,
  lock: Lock,
  { from, to, origin }: Hop & { origin: Present },
  arriving: Binding[],
): Promise<Hop['made']> {
  const { ledger } = session;
  /** Whether the entity already shows the table that belongs there, by a write that the ledger does not know. */
  const isInPlace = async (entity: EntityName, present: Present | undefined): Promise<boolean> => {
    const shown = present?.observed.locationPath && plainLocation(present.observed.locationPath);
    if (!shown || shown === present.lastApplied.location) return false;
    // We record only a location that we wrote. Any other may be a connector's, or date from the table's earlier stay.
    const { location, leftBehind } = present.lastApplied;
    if (location === undefined && (leftBehind || !showsOurProperties(session.config, present.observed))) return false;
    const key = entityKey(entity);
    const leaving = new Set(arriving.map(({ dataset }) => dataset));
    const next = [
      ...(await ledger.inGroups(bindings, [key])).filter(({ dataset }) => !leaving.has(dataset)),
      ...arriving.filter((binding) => entityKey(binding.entity) === key),
    ];
    const existence = existenceOf(
      await gather(
        ledger,
        next.map(({ dataset }) => dataset),
      ),
    );
    return existence?.state === 'exists' && existence.location === shown;
  };
  if (origin.lastApplied.location === undefined) return undefined;
  const isReplaced =
    plainLocation(origin.observed.locationPath ?? origin.lastApplied.location) !== origin.lastApplied.location;
  if (!isReplaced && origin.lastApplied.live) return undefined;
  const destination = await look(session, lock, to);
  // If we have put another table here, this one had left before.
  const isMade =
    origin.lastApplied.unknownLocation !== undefined ||
    (await isInPlace(from, origin)) ||
    (!destination?.observed.deleted && (await isInPlace(to, destination)));
  return isMade ? { isReplaced: isReplaced && origin.lastApplied.live } : undefined;
}

/** If these are former names of a table that the entity does not show (dropped, or yet to arrive): that table's id. */
async function absentTable(
  ledger: LedgerReader,
  datasets: Dataset[],
  { identity }: LastApplied,
): Promise<string | undefined> {
  if (identity === undefined) return undefined;
  // The folder of a catalog's table leaves along with its names.
  const renames = await renamesOf(ledger, datasets.filter(isFormer).map(baseOf));
  const own = renames.filter((rename) => datasets.includes(beforeRename(rename)));
  return own.some((rename) => (rename.identity ?? identity) === identity) ? undefined : own.at(-1)?.identity;
}

function isLeftByFolder(dataset: Dataset, renames: Claim[]): boolean {
  return renames.some(
    ({ scope, facts }) =>
      scope.startsWith(MOVED) && facts.some((fact) => fact.kind === 'renamed' && beforeRename(fact) === dataset),
  );
}

function isRenamedInMetastore({ from, to }: Departure): boolean {
  const nameOf = ({ entity }: Binding): string => splitFqn(entity.fqn).slice(2).join().toLowerCase();
  return from.evidence === 'metastore' && to.evidence === 'metastore' && nameOf(from) !== nameOf(to);
}

function isFormer(dataset: Dataset): boolean {
  return parseDataset(dataset).kind === 'former';
}
