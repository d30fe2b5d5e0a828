import { ApiError } from './errors.ts';
import type { User } from './model.ts';

export type Operation = 'Create' | 'Delete' | 'EditDisplayName' | 'Administer';

/** Every user here may view and edit, so only what a bot lacks is listed. */
const REFUSED: Record<User['role'], Operation[]> = {
  admin: [],
  'ingestion-bot': ['EditDisplayName', 'Administer'],
  'lineage-bot': ['EditDisplayName', 'Administer', 'Create', 'Delete'],
};

export function isBot(user: User): boolean {
  return user.role !== 'admin';
}

export function may(user: User, operation: Operation): boolean {
  return !REFUSED[user.role].includes(operation);
}

export function authorize(user: User, operation: Operation): void {
  if (!may(user, operation)) throw new ApiError(403, `Principal ${user.name}: operation ${operation} is not allowed`);
}
