import { BOOTSTRAP_REQUESTED, type BootstrapRequest, bootstrapRequest } from '../../events/bootstrap.ts';
import type { LakeFunction } from '../../shared/function.ts';

export const bootstrap: LakeFunction<BootstrapRequest> = {
  name: 'bootstrap',
  summary: 'Sets up services, ingestion pipelines, domains, custom properties and the bot',
  eventType: BOOTSTRAP_REQUESTED,
  input: bootstrapRequest,
  keyOf: (): string => 'bootstrap',
  coalesces: true,
  run: async ({ release }): Promise<object> => ({ release }),
};
