import { rootCertificates } from 'node:tls';
import pMap from 'p-map';
import { Agent, request } from 'undici';
import * as z from 'zod';
import { headerSafeKey, type LakeEvent, type Queue } from '../../events/envelope.ts';
import { InvalidInput, TooLarge } from '../../events/errors.ts';
import { toHttpMessage } from '../../events/http-binding.ts';
import { groupBy } from '../../shared/util/collections.ts';
import { type Env, setting } from '../../shared/util/env.ts';
import { messageOf, SettingsError, Unavailable } from '../../shared/util/errors.ts';
import { secretIn } from '../../shared/util/secret-file.ts';
import { SIGNATURE, signerFor } from './signature.ts';

/** The Broker's ingress produces records of 1 MiB at most, and answers 503 to a larger one for ever. */
const LARGEST_DATA = 1_000_000;
/** The ingress accepts 8 kB of headers. This leaves room for those that Knative adds to a dead letter. */
const LARGEST_ATTRIBUTES = 4096;
/** Extensions that Knative added about the previous record or delivery. They are dropped before publishing. */
const OF_THE_LAST_HOP = /^(knative|kafkaheader|key$)/;
/** Spark gives up after 5 s. */
const DEADLINE_MS = 4000;
const KEYS_AT_ONCE = 16;
/** Where a SinkBinding mounts the token for a Broker that asks for one. */
const SINK_BINDING_TOKEN = '/oidc/token';

const overridesSchema = z.object({ extensions: z.record(z.string(), z.string()).default({}) });

/** Publishes to a Knative Broker, which answers once Kafka has the event. */
export function openSink(env: Env, url: string): Queue {
  const overrides = overridesIn(env);
  const signer = signerFor(env);
  const authority = setting(env, 'K_CA_CERTS');
  const ownToken = secretIn(setting(env, 'K_SINK_TOKEN_FILE') ?? SINK_BINDING_TOKEN);
  const dispatcher = new Agent({ connect: { ca: authority && [authority, ...rootCertificates] } });

  async function send(event: LakeEvent): Promise<void> {
    const own = Object.entries(event.extensions ?? {}).filter(([name]) => !OF_THE_LAST_HOP.test(name));
    const signature = await signer.sign(event);
    const extensions = { ...Object.fromEntries(own), ...overrides, ...(signature && { [SIGNATURE]: signature }) };
    const { headers, body } = toHttpMessage({ ...event, extensions });
    if (Buffer.byteLength(body) > LARGEST_DATA) {
      throw new TooLarge(`The Broker takes no event of more than ${LARGEST_DATA} bytes`);
    }
    for (const [name, value] of Object.entries(headers)) {
      if (!/^[ -~]*$/.test(value)) headers[name] = headerSafeKey(value);
    }
    if (JSON.stringify(headers).length > LARGEST_ATTRIBUTES) {
      throw new TooLarge(`The Broker takes no event with more than ${LARGEST_ATTRIBUTES} bytes of attributes`);
    }
    // Knative's own spans take their parent from the plain `traceparent` header.
    if (headers['ce-traceparent']) headers.traceparent = headers['ce-traceparent'];
    const token = await ownToken();
    if (token) headers.authorization = `Bearer ${token}`;
    const status = await request(url, {
      dispatcher,
      method: 'POST',
      headers,
      body,
      signal: AbortSignal.timeout(DEADLINE_MS),
    }).then(
      (response) => response.body.dump().then(() => response.statusCode),
      (error: unknown) => Promise.reject(new Unavailable(`The Broker is unreachable: ${messageOf(error)}`)),
    );
    if ([400, 413, 431].includes(status)) throw new InvalidInput(`The Broker refuses this event (${status})`);
    if (status >= 300) throw new Unavailable(`The Broker answers ${status}`);
  }

  return {
    async publish(_channel, events): Promise<void> {
      const sendInOrder = async (ofKey: LakeEvent[]): Promise<void> => {
        for (const event of ofKey) await send(event);
      };
      await pMap(groupBy(events, (event) => event.partitionkey ?? '').values(), sendInOrder, {
        concurrency: KEYS_AT_ONCE,
      });
    },
    close: (): Promise<void> => dispatcher.close(),
  };
}

function overridesIn(env: Env): Record<string, string> {
  try {
    return overridesSchema.parse(JSON.parse(setting(env, 'K_CE_OVERRIDES') ?? '{}')).extensions;
  } catch {
    throw new SettingsError('K_CE_OVERRIDES must be JSON such as {"extensions": {"name": "value"}}');
  }
}
