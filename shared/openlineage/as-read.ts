import type { Gathered } from '../claims/gather.ts';
import { type Resolution, Resolver, type Sources } from '../resolver/resolver.ts';
import type { Identity } from './identify.ts';

/** Resolves a dataset as though a run had just read it. Nothing is stored. */
export function resolveAsRead(sources: Sources, { dataset, location, format }: Identity): Promise<Resolution> {
  const assumed: Gathered = {
    kind: 'exists',
    dataset,
    at: Date.now(),
    location,
    format,
    source: 'openlineage',
    scope: '',
  };
  return new Resolver(sources, true, [assumed]).resolve(dataset);
}
