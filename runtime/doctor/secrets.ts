import { unescape as percentDecoded } from 'node:querystring';
import type { Env } from '../../shared/util/env.ts';
import type { Finding } from './finding.ts';

const SECRET_NAME = /(TOKEN(_LINEAGE)?|PASSWORD|SECRET|SECRET_ACCESS_KEY)$/;
/** Blanking a word as short as `admin` wherever it stands would garble the text, and so give the word away. */
const SHORTEST_SECRET = 6;
/** A JWT, or the token that bootstrap makes for producers. */
const TOKEN = /\beyJ[\w-]+\.[\w-]+\.[\w-]*|\blakeline_[\da-f]{64}/g;

/** We print no secret ourselves, but a failure quotes a server, and a proxy's error page may repeat our request. */
export function withoutSecrets(env: Env, findings: Finding[]): Finding[] {
  const secrets = Object.entries(env)
    .flatMap(([name, value = '']) =>
      SECRET_NAME.test(name) ? [value.trim(), ...value.split(/\s*\n\s*/)] : passwordsIn(value),
    )
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((one, other) => other.length - one.length);
  const blank = (text: string): string => secrets.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
  return findings.map((finding) =>
    finding.status === 'failed' ? { ...finding, message: blank(finding.message).replace(TOKEN, '***') } : finding,
  );
}

function passwordsIn(value: string): string[] {
  const text = value.trim().replace(/^jdbc:/, '');
  if (!URL.canParse(text)) return [];
  const { password, searchParams } = new URL(text);
  return [password, percentDecoded(password), searchParams.get('password') ?? ''];
}
