import * as z from 'zod';

function isSinkUrl(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url !== undefined && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}

const sink = z
  .strictObject({
    url: z.string().trim().refine(isSinkUrl, 'give an http:// or https:// URL, without a user name or password'),
    /** The environment variable, or else the file, that holds a bearer token. */
    tokenEnv: z
      .string()
      .regex(/^[A-Z_][A-Z\d_]*$/, 'give the name of an environment variable in capitals, and not the token')
      .optional(),
    tokenFile: z.string().min(1).optional(),
  })
  .refine(({ tokenEnv, tokenFile }) => !(tokenEnv && tokenFile), 'give tokenEnv or tokenFile, not both');

export type Sink = z.output<typeof sink>;

export const noticeKeys = {
  /** Where warnings of breaking changes go, and where OpenLineage dataset events go. */
  notices: z.strictObject({ impact: sink.optional(), lifecycle: sink.optional() }).prefault({}),
};
