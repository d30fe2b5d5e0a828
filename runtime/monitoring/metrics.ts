import { Counter, Gauge, Histogram, Registry } from 'prom-client';

export type EventOutcome =
  'queued' | 'applied' | 'coalesced' | 'ignored' | 'parked' | 'waiting' | 'refused' | 'interrupted';

/** The `function` label for input that reached no function. */
export const NO_FUNCTION = 'none';

/** What this process has done. Gauges that all replicas share are added by `runtime/delivery/gauges.ts`. */
export class Metrics {
  readonly registry: Registry = new Registry();

  readonly waiting: Gauge = new Gauge({
    name: 'lakeline_events_waiting',
    help: 'Events that this process holds until an outage ends',
    labelNames: ['function'],
    registers: [this.registry],
  });

  readonly overdue: Gauge = new Gauge({
    name: 'lakeline_requests_overdue',
    help: 'Requests that have had their answer, and whose events this process is still applying',
    registers: [this.registry],
  });

  readonly excluded: Counter = new Counter({
    name: 'lakeline_excluded_total',
    help: 'Folders, tables and jobs that an event named, and that are excluded or scratch',
    registers: [this.registry],
  });

  private readonly events: Counter = new Counter({
    name: 'lakeline_events_total',
    help: 'Events by function and outcome: queued, applied, coalesced, ignored, parked, waiting, refused or interrupted',
    labelNames: ['function', 'outcome'],
    registers: [this.registry],
  });

  private readonly delay: Histogram = new Histogram({
    name: 'lakeline_event_delay_seconds',
    help: 'From the time of an event until the catalog agrees with it',
    labelNames: ['function'],
    buckets: [0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 3600],
    registers: [this.registry],
  });

  private readonly calls: Counter = new Counter({
    name: 'lakeline_catalog_calls_total',
    help: 'Calls to the catalog by method and status; 0 is no answer',
    labelNames: ['method', 'status'],
    registers: [this.registry],
  });

  private readonly errors: Counter = new Counter({
    name: 'lakeline_http_errors_total',
    help: 'POST requests that were answered with an error, by status',
    labelNames: ['status'],
    registers: [this.registry],
  });

  /** Starts the series that alerts watch at zero: Prometheus sees no increase in a series that begins above zero. */
  constructor(functionNames: string[] = []) {
    for (const name of [...functionNames, NO_FUNCTION]) {
      this.count(name, 'parked', 0);
      this.count(name, 'refused', 0);
      this.waiting.set({ function: name }, 0);
    }
    for (const status of [401, 403, 413, 429]) this.errors.inc({ status }, 0);
  }

  count(functionName: string, outcome: EventOutcome, events = 1): void {
    this.events.inc({ function: functionName, outcome }, events);
  }

  applied(functionName: string, eventTime: string | undefined): void {
    const delayMs = Date.now() - Date.parse(eventTime ?? '');
    if (delayMs >= 0) this.delay.observe({ function: functionName }, delayMs / 1000);
  }

  catalogCall(method: string, status: number): void {
    this.calls.inc({ method, status });
  }

  answered(status: number): void {
    if (status >= 400) this.errors.inc({ status });
  }
}
