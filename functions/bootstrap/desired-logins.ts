import type { Login, Options } from './options.ts';
import type { Setting } from './setting.ts';

/** A user name and its secret, with their paths in the entity. */
export interface DesiredLogin {
  user: Setting;
  secret: Setting;
  /** The environment variable that supplies the secret. */
  variable: string;
  /** The default for a user name or secret that is not given. */
  fallback?: string;
  /** Written instead of a withheld secret, where the connection's schema requires a value. */
  placeholder?: string;
}

/** The login for a type of service or pipeline, if that type has one. */
export function loginFor({ s3Login, supersetLogin }: Options, type: string): DesiredLogin | undefined {
  switch (type) {
    case 'DeltaLake':
      return awsLogin('connection.config.configSource.connection.securityConfig', s3Login);
    case 'Iceberg':
      return awsLogin('connection.config.catalog.connection.fileSystem.type', s3Login);
    case 'dbt':
      return awsLogin('sourceConfig.config.dbtConfigSource.dbtSecurityConfig', s3Login);
    case 'Superset':
      return {
        user: part('connection.config.connection.username', supersetLogin.user, 'admin'),
        secret: { ...part('connection.config.connection.password', supersetLogin.secret, 'admin'), secret: true },
        variable: 'SUPERSET_PASSWORD',
        fallback: 'admin',
        placeholder: 'withheld-by-lakeline',
      };
    default:
      return undefined;
  }
}

function awsLogin(path: string, { user, secret }: Login): DesiredLogin {
  return {
    user: part(`${path}.awsAccessKeyId`, user),
    secret: { ...part(`${path}.awsSecretAccessKey`, secret), secret: true },
    variable: 'AWS_SECRET_ACCESS_KEY',
  };
}

function part(path: string, given: string | undefined, fallback?: string): Setting {
  return { path, value: given ?? fallback, unstated: given === undefined, login: true };
}
