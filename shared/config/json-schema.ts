import * as z from 'zod';
import { configSchema } from './schema.ts';

/** The config file's schema, for editors. Draft 7 is the version that all of them read. */
export function configJsonSchema(): object {
  return { ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }), title: 'Lakeline config file' };
}
