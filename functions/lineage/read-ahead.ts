// The ledger's rows that applying events will probably read, so that they come in the same round trip as a lock.

import { type LineageEvent, parentOf } from '../../events/openlineage.ts';
import { checkpoints } from '../../shared/claims/checkpoint.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { problems } from '../../shared/claims/problems.ts';
import { mentioning } from '../../shared/claims/store.ts';
import { subjectLock } from '../../shared/engine/engine.ts';
import type { Clients } from '../../shared/function.ts';
import { leasesOn } from '../../shared/ledger/collection.ts';
import type { Read } from '../../shared/ledger/store.ts';
import { bindings } from '../../shared/resolver/binding.ts';
import { ENVIRONMENTS } from '../../shared/resolver/environments.ts';
import { identify } from '../../shared/sources/openlineage/identify.ts';
import { unique, uniqueBy } from '../../shared/util/collections.ts';
import { runOf } from './ancestry.ts';
import { datingKeys } from './dates/dating.ts';
import { DATES_CHECKED } from './dates/future-dates.ts';
import { type Root, type RunRef, runKey } from './event/run.ts';
import { horizonKeys } from './event/too-old.ts';
import { facetsSubject } from './event/unreadable.ts';
import { scopeOf } from './history/findings.ts';
import { pipelineOf, pipelineScope } from './pipeline/pipeline.ts';
import { rootRunKey, timestampKey } from './pipeline/status-findings.ts';

const MOST_DATASETS = 100;

export function readsToFold(
  clients: Clients,
  events: LineageEvent[],
  { pipeline, subject, root }: { pipeline: Dataset | undefined; subject: string; root: Root },
): Read[] {
  const keys = events.flatMap((event) => {
    const own = runOf(clients, event);
    const rootId = parentOf(event)?.root?.run.runId ?? own.id;
    const ofRun = pipeline
      ? [
          runKey(own),
          runKey({ ...root, id: rootId }),
          rootRunKey(pipeline, rootId),
          timestampKey(pipeline, Date.parse(event.eventTime)),
          ...horizonKeys([own.job, root.job]),
        ]
      : [];
    return [...ofRun, ...datingKeys({ event, own, subject })];
  });
  const named = uniqueBy(
    events.flatMap(({ inputs, outputs }) => [...inputs, ...outputs]),
    ({ namespace, name }) => `${namespace} ${name}`,
  );
  const identities = named.slice(0, MOST_DATASETS).flatMap((one) => identify(clients.config, one) ?? []);
  const datasets = unique(identities.flatMap(({ dataset, location }) => [dataset, location ?? dataset]));
  const histories = datasets.map((dataset) => scopeOf(dataset, pipeline));
  return [
    checkpoints.withKeys([DATES_CHECKED, ENVIRONMENTS, subject, ...keys, ...histories]),
    bindings.withKeys([...datasets, pipeline ?? '']),
    mentioning('renamed', datasets),
  ];
}

/** For the checks that follow once the events are stored. */
export function readsAfter(folded: { event: LineageEvent; own: RunRef; gainsParent: boolean }[]): Read[] {
  const children = folded.filter(({ gainsParent }) => gainsParent);
  return [
    problems.inGroups(folded.map(({ event, own }) => facetsSubject(event, own))),
    leasesOn(children.map(({ own }) => subjectLock(pipelineScope(pipelineOf(own))))),
    checkpoints.withKeys(folded.flatMap(({ own }) => [runKey(own), rootRunKey(pipelineOf(own), own.id)])),
  ];
}
