import * as z from 'zod';

/** Functions, operations and the like. `serve` checks the names, as only it knows them all. */
const may = z.array(z.string().trim().toLowerCase()).min(1, 'name at least one function, or "*"');
const variable = z.string().regex(/^[A-Za-z_]\w{0,99}$/, 'give the name of an environment variable, not its value');
const text = z.string().trim().min(1);
const url = z.url({ protocol: /^https?$/, error: 'give an http:// or https:// URL' });

const hasOneOf =
  (...keys: string[]) =>
  (value: Record<string, unknown>): boolean =>
    keys.filter((key) => value[key] !== undefined).length === 1;

const token = z
  .strictObject({ name: text, env: variable.optional(), file: text.optional(), may })
  .refine(hasOneOf('env', 'file'), 'give either env or file');

const issuer = z.strictObject({
  /** `kubernetes` is the cluster that the pod runs in. */
  issuer: text,
  audience: z.union([text, z.array(text).min(1)]),
  /** Where the keys are, if the issuer's discovery document is not to be asked. */
  jwksUrl: url.optional(),
  jwksFile: text.optional(),
  /** `*` in a subject matches any text. */
  senders: z.array(z.strictObject({ subject: text, may })).min(1),
});

const gateKey = z
  .strictObject({
    secretEnv: variable.optional(),
    secretFile: text.optional(),
    /** How the secret is written down. */
    encoding: z.enum(['utf8', 'base64']).default('utf8'),
    pemFile: text.optional(),
    jwksUrl: url.optional(),
    jwksFile: text.optional(),
  })
  .refine(
    hasOneOf('secretEnv', 'secretFile', 'pemFile', 'jwksUrl', 'jwksFile'),
    'give one of secretEnv, secretFile, pemFile, jwksUrl and jwksFile',
  );

export const accessKeys = {
  access: z
    .strictObject({
      tokens: z
        .array(token)
        .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'two tokens have the same name')
        .default([]),
      oidc: z.array(issuer).default([]),
    })
    .prefault({}),
  gate: z
    .strictObject({
      cookie: text.default('token'),
      keys: z.array(gateKey).default([]),
      /** Dots lead into nested objects. */
      claim: text.default('permissions'),
      grant: text.default('OPENMETADATA_READ'),
      issuer: text.optional(),
      audience: text.optional(),
    })
    .prefault({}),
};

export type IssuerConfig = z.output<typeof issuer>;
export type GateKey = z.output<typeof gateKey>;
