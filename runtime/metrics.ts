import { Counter, Histogram, Registry } from 'prom-client';

export class Metrics {
  readonly registry: Registry = new Registry();

  private readonly events: Counter = new Counter({
    name: 'lakeline_events_total',
    help: 'Events by function and outcome: applied, coalesced or parked',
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

  count(functionName: string, outcome: 'applied' | 'coalesced' | 'parked', events = 1): void {
    this.events.inc({ function: functionName, outcome }, events);
  }

  applied(functionName: string, eventTime: string | undefined): void {
    this.count(functionName, 'applied');
    const delayMs = Date.now() - Date.parse(eventTime ?? '');
    if (delayMs >= 0) this.delay.observe({ function: functionName }, delayMs / 1000);
  }

  catalogCall(method: string, status: number): void {
    this.calls.inc({ method, status });
  }
}
