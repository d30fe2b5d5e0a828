import jsonPatch, { type Operation } from 'fast-json-patch';
import { isJsonObject } from '../../events/json.ts';

/** One value that bootstrap keeps in an entity. */
export interface Setting {
  /** Such as `connection.config.hostPort`. */
  path: string;
  /** Undefined says that the entity should have none. */
  value: unknown;
  /** Nobody gave a value: `value` is only for a new entity, and whatever an old one has stays. */
  unstated?: boolean;
  /** The server shows a mask in its place. */
  secret?: boolean;
  /** Part of a login. A user name and its secret only work together, so a change in either writes both. */
  login?: boolean;
}

type Traits = Pick<Setting, 'secret'> & { fallback?: string };

/** A value that may come from the environment, which not every caller of bootstrap has. */
export class IfGiven {
  constructor(
    readonly value: string | undefined,
    readonly traits: Traits = {},
  ) {}
}

/** Flattens a document into one setting for each leaf. A list counts as one value. */
export function settingsIn(document: object, prefix = ''): Setting[] {
  return Object.entries(document).flatMap(([key, value]): Setting[] => {
    const path = prefix + key;
    if (value instanceof IfGiven) {
      const { fallback, ...traits } = value.traits;
      return [{ path, value: value.value ?? fallback, unstated: value.value === undefined, ...traits }];
    }
    return isJsonObject(value) ? settingsIn(value, `${path}.`) : [{ path, value }];
  });
}

export function documentOf(settings: Setting[]): object {
  return jsonPatch.applyPatch({}, operationsFor({}, settings)).newDocument;
}

export function valueAt(document: unknown, path: string): unknown {
  return path.split('.').reduce((part, key) => (isJsonObject(part) ? (part[key] ?? undefined) : undefined), document);
}

/** A JSON patch that touches only these settings, so the masked secrets beside them are never sent back. */
export function operationsFor(observed: object, settings: Setting[]): Operation[] {
  const document = structuredClone(observed);
  return settings.flatMap(({ path, value }): Operation[] => {
    const keys = path.split('.');
    if (value === undefined) {
      return valueAt(document, path) === undefined ? [] : [{ op: 'remove', path: `/${keys.join('/')}` }];
    }
    const missing = keys.findIndex((_, index) => valueAt(document, keys.slice(0, index + 1).join('.')) === undefined);
    const depth = missing === -1 ? keys.length : missing + 1;
    const operation: Operation = {
      op: 'add',
      path: `/${keys.slice(0, depth).join('/')}`,
      value: keys.slice(depth).reduceRight<unknown>((inner, key) => ({ [key]: inner }), value),
    };
    jsonPatch.applyOperation(document, structuredClone(operation));
    return [operation];
  });
}
