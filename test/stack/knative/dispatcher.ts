// Delivers one event by the rules of the Kafka Broker's dispatcher, as read in its source.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '../../support/catalog.ts';
import { type Event, toHeaders, withAttributes } from './messages.ts';

/** What a second of backoff takes here. */
const SECOND_MS = 20;

export interface Answer {
  /** Absent when there was no connection. */
  status?: number;
  body: Buffer;
  isEvent?: boolean;
}

export interface Route {
  url: string;
  /** The `delivery` of a Trigger or KafkaSource. */
  delivery: Json;
  deadLetterUrl?: string;
  onAnswer(answer: Answer): void;
  signal: AbortSignal;
}

export type Fate = 'delivered' | 'dead-lettered' | 'dropped';

export async function dispatch(event: Event, route: Route): Promise<Fate> {
  const { status, body, isEvent } = await sendWithRetries(event, route);
  // A 2xx with a body that is no CloudEvent is a failure, and is not retried.
  if (isSuccess(status) && (body.length === 0 || isEvent)) return 'delivered';
  if (!route.deadLetterUrl) return 'dropped';
  const letter = withAttributes(event, {
    knativeerrordest: route.url,
    ...(status && { knativeerrorcode: String(status), knativeerrordata: body.subarray(0, 1024).toString('base64') }),
  });
  const stored = await sendWithRetries(letter, { ...route, url: route.deadLetterUrl, onAnswer() {} });
  return isSuccess(stored.status) ? 'dead-lettered' : 'dropped';
}

export async function send(event: Event, url: string, signal?: AbortSignal): Promise<Answer> {
  try {
    const headers = { ...toHeaders(event, 'ce-'), prefer: 'reply' };
    const response = await fetch(url, { method: 'POST', headers, body: event.data, redirect: 'manual', signal });
    const body = Buffer.from(await response.arrayBuffer());
    return { status: response.status, body, isEvent: response.headers.has('ce-id') };
  } catch {
    return { body: Buffer.alloc(0) };
  }
}

async function sendWithRetries(event: Event, { url, delivery, onAnswer, signal }: Route): Promise<Answer> {
  const seconds = Number(/^PT(\d+)S$/.exec(delivery.backoffDelay)?.[1]);
  for (let retry = 1; ; retry++) {
    const answer = await send(event, url, signal);
    onAnswer(answer);
    if (!isRetried(answer.status) || retry > delivery.retry || signal.aborted) return answer;
    const factor = delivery.backoffPolicy === 'linear' ? retry : 2 ** retry;
    await sleep(seconds * factor * SECOND_MS, undefined, { signal }).catch(() => {});
  }
}

function isSuccess(status: number | undefined): boolean {
  return status !== undefined && status < 300;
}

function isRetried(status: number | undefined): boolean {
  return status === undefined || status >= 500 || [404, 408, 409, 429].includes(status);
}
