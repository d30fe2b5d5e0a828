import type { Fields } from '../model.ts';

export const WITH_SECRETS = ['connection', 'sourceConfig'];

const MASK = '*********';
const SECRET_KEY = /^(password|token|awsSecretAccessKey)$/;

function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A service connection as a person sees it. */
export function maskSecrets(connection: unknown): unknown {
  if (!isObject(connection)) return connection;
  return Object.fromEntries(
    Object.entries(connection).map(([key, value]) => [key, SECRET_KEY.test(key) ? MASK : maskSecrets(value)]),
  );
}

/** Sending the mask back keeps the secret behind it. */
export function keepSecrets(stored: unknown, sent: unknown): unknown {
  if (sent === MASK) return stored ?? sent;
  if (!isObject(stored) || !isObject(sent)) return sent;
  return Object.fromEntries(Object.entries(sent).map(([key, value]) => [key, keepSecrets(stored[key], value)]));
}
