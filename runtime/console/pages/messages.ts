import { html } from 'hono/html';
import type { Page } from '../parts/layout.ts';
import { theirs } from '../parts/parts.ts';
import type { Visit } from '../parts/visit.ts';

const TITLES: Record<number, string> = { 403: 'Not allowed', 404: 'Not found', 503: 'Try again shortly' };

export function messagePage(visit: Visit, status: Page['status'] & number, message: string): Page {
  return {
    title: TITLES[status] ?? 'That did not work',
    status,
    body: html`<div class="card empty"><p role="alert">${theirs(message)}</p><p><a href="${visit.to('')}">Go to the overview</a></p></div>`,
  };
}

/** `next` is the page that was asked for. */
export function signInPage(visit: Visit, next: string, refusal?: string): Page {
  return {
    title: 'Sign in',
    status: 401,
    body: html`<form class="card fields short" method="post" action="${visit.to('sign-in')}">
${refusal && html`<p class="bad" role="alert">${refusal}</p>`}<input type="hidden" name="next" value="${next}">
<label>Token<input type="password" name="token" autocomplete="current-password" required autofocus></label>
<p class="note">The value of <code>LAKELINE_TOKEN</code>, or another token that may use the console.</p>
<button class="primary">Sign in</button></form>`,
  };
}
