import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

/** The browser has no business beyond the pages under test. */
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Starts the Chromium on PATH, headless and with a new profile. */
export function openBrowser(args: string[] = []): Promise<Browser> {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  if (!executablePath) throw new Error('This needs chromium on PATH. On Debian: apt-get install chromium');
  return chromium.launch({ executablePath, args: [...QUIET, ...args] });
}
