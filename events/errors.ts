/** Input that can never succeed, however often it is tried. The message names the cause. */
export class InvalidInput extends Error {
  override readonly name: string = 'InvalidInput';
}

/** Input past a stated limit of size or nesting. */
export class TooLarge extends InvalidInput {
  override readonly name: string = 'TooLarge';
}
