import { decodeJwt, type JWTPayload } from 'jose';
import { FUNCTION_RIGHTS } from '../../functions/bootstrap/rights.ts';
import type { Api } from '../../shared/catalog/api.ts';
import type { CatalogSettings } from '../../shared/catalog/transport.ts';
import { groupBy } from '../../shared/util/collections.ts';
import { secretIn } from '../../shared/util/secret-file.ts';
import { attempt, type Finding, findingsOf, type Patient, type Remedy } from './finding.ts';

const WARN_DAYS_AHEAD = 14;
const DAY_MS = 24 * 60 * 60 * 1000;

const NEW_TOKEN: Required<Remedy> = {
  fix: "Use the ingestion bot's token, from Settings > Bots in OpenMetadata. Or let bootstrap make a bot, along with its services",
  command:
    'OPENMETADATA_USER=admin OPENMETADATA_PASSWORD=PASSWORD BOOTSTRAP_TOKEN_FOLDER=tokens lakeline bootstrap' +
    ' && unset OPENMETADATA_TOKEN && export OPENMETADATA_TOKEN_FILE="$PWD/tokens/OPENMETADATA_TOKEN"',
};

export interface Right {
  resource: string;
  operation: string;
}

interface Permissions {
  data: { resource: string; permissions: { operation: string; access: string }[] }[];
}

export async function checkToken(patient: Patient, settings: CatalogSettings, api: Api): Promise<Finding[]> {
  const { ok, warning, failed } = findingsOf('token');
  const token = settings.token ?? (settings.tokenFile ? await secretIn(settings.tokenFile)() : undefined);
  const login = token ? undefined : settings.login;
  const remedy = login ? { fix: 'Correct OPENMETADATA_USER and OPENMETADATA_PASSWORD, or set a token' } : NEW_TOKEN;
  const { sub, exp } = claimsIn(token);
  const subject = sub ? `The token of ${sub}` : 'The token';
  const expiry = new Date(typeof exp === 'number' ? exp * 1000 : Number.NaN);
  const daysLeft = (expiry.getTime() - Date.now()) / DAY_MS;
  const renew = 'Generate a new one in Settings > Bots in OpenMetadata, and give it to Lakeline';
  if (daysLeft <= 0) return [failed(`${subject} expired at ${expiry.toISOString()}`, renew)];

  return attempt(
    'token',
    patient,
    () => remedy,
    async () => {
      await api.send({ method: 'GET', path: '/permissions' });
      if (login) {
        const message = `There is no token, so Lakeline logs in as ${login.user}, and its writes pass for that person's`;
        return [warning(message, NEW_TOKEN.fix, NEW_TOKEN.command)];
      }
      if (Number.isNaN(daysLeft)) return [ok(`${subject} is accepted, and names no expiry`)];
      const message = `${subject} is accepted, and expires at ${expiry.toISOString()}`;
      return [daysLeft < WARN_DAYS_AHEAD ? warning(message, renew) : ok(message)];
    },
  );
}

function claimsIn(token: string | undefined): JWTPayload {
  try {
    return decodeJwt(token ?? '');
  } catch {
    return {};
  }
}

export function checkRights(patient: Patient, api: Api): Promise<Finding[]> {
  const { ok, warning, failed } = findingsOf('rights');
  const needed = FUNCTION_RIGHTS.flatMap(({ resources, operations }) =>
    resources
      .flatMap((resource) => (resource === 'All' ? ['table', 'container', 'pipeline'] : [resource]))
      .flatMap((resource) => operations.map((operation) => ({ resource, operation }))),
  );
  return attempt(
    'rights',
    patient,
    () => NEW_TOKEN,
    async () => {
      const { refused, conditional } = await rightsAmong(api, needed);
      if (refused.length > 0)
        return [failed(`The token lacks ${describeRights(refused)}`, NEW_TOKEN.fix, NEW_TOKEN.command)];
      if (conditional.length === 0) return [ok('The token has every right that the functions need')];
      const message = `A policy's condition decides on ${describeRights(conditional)}`;
      return [warning(message, "See that the condition holds for Lakeline's services")];
    },
  );
}

/** A right that the server does not list is in neither group. */
export async function rightsAmong(api: Api, rights: Right[]): Promise<{ refused: Right[]; conditional: Right[] }> {
  const { data } = await api.send<Permissions>({ method: 'GET', path: '/permissions' });
  const accessTo = ({ resource, operation }: Right): string =>
    data.find((one) => one.resource === resource)?.permissions.find((one) => one.operation === operation)?.access ?? '';
  return {
    refused: rights.filter((right) => ['deny', 'notAllow'].includes(accessTo(right))),
    conditional: rights.filter((right) => accessTo(right).startsWith('conditional')),
  };
}

export function describeRights(rights: Right[]): string {
  return [...groupBy(rights, ({ operation }) => operation)]
    .map(([operation, group]) => `${operation} on ${group.map(({ resource }) => resource).join(', ')}`)
    .join('; ');
}
