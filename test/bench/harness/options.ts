import { parseArgs } from 'node:util';

export class UsageError extends Error {}

export type Options = ReturnType<typeof readOptions>;

export function readOptions(args: string[]) {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      scale: { type: 'string', default: '1' },
      'peer-scale': { type: 'string' },
      growth: { type: 'string', default: '10' },
      rounds: { type: 'string', default: '3' },
      'peer-rounds': { type: 'string' },
      'no-peer': { type: 'boolean', default: false },
      baseline: { type: 'string' },
      latency: { type: 'string', default: '5' },
      jobs: { type: 'string', default: '50' },
      'commit-rate': { type: 'string', default: '5' },
      rate: { type: 'string' },
      notify: { type: 'string', default: 'kafka' },
      ledger: { type: 'string' },
      'catalog-command': { type: 'string' },
      'catalog-pid': { type: 'string' },
      'cpu-prof': { type: 'string' },
      'node-options': { type: 'string' },
      routes: { type: 'boolean', default: false },
      prepare: { type: 'boolean', default: false },
      json: { type: 'boolean', default: false },
      help: { type: 'boolean', default: false },
    },
  });
  function number(name: keyof typeof values, least: number): number | undefined {
    if (values[name] === undefined) return undefined;
    if (Number(values[name]) >= least && values[name] !== '') return Number(values[name]);
    throw new UsageError(`--${name} takes a number of at least ${least}`);
  }
  function choice(name: 'notify' | 'ledger', ...choices: string[]): string | undefined {
    const value = values[name];
    if (value === undefined || choices.includes(value)) return value;
    throw new UsageError(`--${name} takes ${choices.join(' or ')}`);
  }
  const [scale, rounds] = [number('scale', 0.001) as number, number('rounds', 1) as number];
  return {
    names: positionals,
    scale,
    peerScale: number('peer-scale', 0.001) ?? scale,
    growth: number('growth', 1) as number,
    rounds,
    peerRounds: values['no-peer'] ? 0 : (number('peer-rounds', 0) ?? rounds),
    baseline: values.baseline,
    latencyMs: number('latency', 0) as number,
    jobs: number('jobs', 1) as number,
    commitRate: number('commit-rate', 0.1) as number,
    rate: number('rate', 0.1),
    notify: choice('notify', 'kafka', 'webhook'),
    ledger: choice('ledger', 'sqlite', 'postgres'),
    catalogCommand: values['catalog-command'],
    catalogPid: number('catalog-pid', 1),
    cpuProf: values['cpu-prof'],
    nodeOptions: values['node-options'],
    routes: values.routes,
    prepare: values.prepare,
    json: values.json,
    help: values.help,
  };
}
