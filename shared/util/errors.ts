/** A system that events need is down, or refuses our token. The events wait for it. */
export class Unavailable extends Error {
  override readonly name: string = 'Unavailable';
}

/** The catalog has asked us to slow down. */
export class Throttled extends Unavailable {
  constructor(
    message: string,
    readonly retryAfterMs: number,
  ) {
    super(message);
  }
}

/** A source is down, or a lock is busy. Events that need neither go on, so this one waits in the backlog. */
export class PartlyUnavailable extends Unavailable {}

export class LockBusy extends PartlyUnavailable {}

/** A call failed while its system answered a probe. Retries show whether it is transient or `Stuck`. */
export class Suspect extends Unavailable {}

/** One call keeps failing while its system answers others. Its event is parked with no further try. */
export class Stuck extends Error {
  override readonly name: string = 'Stuck';
}

/** A setting, flag or config file is wrong. Commands exit with 2. */
export class SettingsError extends Error {
  override readonly name: string = 'SettingsError';
}

export function stopsEverything(error: unknown): error is Unavailable {
  return error instanceof Unavailable && !(error instanceof PartlyUnavailable);
}

/** The text of anything thrown. Node leaves it empty when every address of a host refuses. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.message === '' && error instanceof AggregateError) return messageOf(error.errors[0]);
  return error.message || error.name;
}
