/** Something that events cannot be applied without is down, or refuses our token. They wait for it. */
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

/** A setting, flag or config file is wrong. Commands exit with 2. */
export class SettingsError extends Error {
  override readonly name: string = 'SettingsError';
}

/** The text of anything thrown. Node leaves it empty when every address of a host refuses. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error.message === '' && error instanceof AggregateError) return messageOf(error.errors[0]);
  return error.message || error.name;
}
