/** What a sweep saw of one location in the catalog's lists. It saves the calls that would show the same. */
export interface Listed {
  location: string;
  /** No live table records the location, unless we wrote it there. */
  unrecorded?: true;
  /** The name of its table, which is live and needs no write. */
  unchanged?: string;
}
