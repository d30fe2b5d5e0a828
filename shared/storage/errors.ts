/** The store answered, and has no such object. A missing bucket, a refusal or an outage is never this. */
export class ObjectNotFound extends Error {
  override readonly name: string = 'ObjectNotFound';
  readonly location: string;

  constructor(location: string) {
    super(`${location} does not exist`);
    this.location = location;
  }
}
