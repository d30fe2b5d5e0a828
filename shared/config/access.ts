import * as z from 'zod';

// `serve` validates these names, since only it knows every function and operation.
const may = z
  .array(z.string().trim().toLowerCase())
  .min(1, 'name at least one function, or "*"')
  .describe('The functions and operations that it may use, or `*` for all.');
const variable = z.string().regex(/^[A-Za-z_]\w{0,99}$/, 'give the name of an environment variable, not its value');
const text = z.string().trim().min(1);
const url = z.url({ protocol: /^https?$/, error: 'give an http:// or https:// URL' });

const hasOneOf =
  (...keys: string[]) =>
  (value: Record<string, unknown>): boolean =>
    keys.filter((key) => value[key] !== undefined).length === 1;

const token = z
  .strictObject({
    name: text.describe('What the sender is called.'),
    env: variable.optional().describe('The environment variable that holds the token.'),
    file: text.optional().describe('The file that holds the token.'),
    may,
  })
  .refine(hasOneOf('env', 'file'), 'give either env or file');

const issuer = z.strictObject({
  issuer: text.describe('`kubernetes` is the cluster that the pod runs in.'),
  audience: z.union([text, z.array(text).min(1)]).describe('A token must be meant for one of these.'),
  jwksUrl: url.optional().describe("Where the keys are, if the issuer's discovery document is not to be asked."),
  jwksFile: text.optional().describe('A file that holds the keys, as a JWK set.'),
  senders: z
    .array(z.strictObject({ subject: text.describe('The subject of its tokens.'), may }))
    .min(1)
    .describe('Who may do what. `*` in a subject matches any text.'),
});

const gateKey = z
  .strictObject({
    secretEnv: variable.optional().describe('The environment variable that holds a shared secret.'),
    secretFile: text.optional().describe('The file that holds a shared secret.'),
    encoding: z.enum(['utf8', 'base64']).default('utf8').describe('How the secret is written down.'),
    pemFile: text.optional().describe('A public key in PEM.'),
    jwksUrl: url.optional().describe('Where the keys are, as a JWK set.'),
    jwksFile: text.optional().describe('A file that holds the keys, as a JWK set.'),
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
        .default([])
        .describe('Bearer tokens with rights of their own.'),
      oidc: z.array(issuer).default([]).describe('Issuers whose signed tokens are taken.'),
    })
    .prefault({})
    .describe('Who may send and call what, beside LAKELINE_TOKEN.'),
  gate: z
    .strictObject({
      cookie: text.default('token').describe('The cookie that holds the token.'),
      keys: z.array(gateKey).default([]).describe('A token must be signed with one of these.'),
      claim: text
        .default('permissions')
        .describe('The claim that lists what the bearer may do. Dots lead into nested objects.'),
      grant: text.default('OPENMETADATA_READ').describe('What the claim must hold.'),
      issuer: text.optional().describe('If set, the only issuer that is taken.'),
      audience: text.optional().describe('If set, a token must be meant for it.'),
    })
    .prefault({})
    .describe('How GET /gate checks a signed token for a proxy.'),
};

export type IssuerConfig = z.output<typeof issuer>;
export type GateKey = z.output<typeof gateKey>;
