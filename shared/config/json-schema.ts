import * as z from 'zod';
import { configSchema } from './schema.ts';

/** For editors. Draft 7 is the one that they all read. */
export function configJsonSchema(): object {
  return { ...z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' }), title: 'Lakeline config file' };
}
