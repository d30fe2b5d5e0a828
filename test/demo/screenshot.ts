// Retakes docs/console.png, with the chromium on PATH: npx tsx test/demo/screenshot.ts
import { join } from 'node:path';
import { openBrowser } from '../support/browser.ts';
import { CHECKOUT } from '../support/build.ts';
import { playDemo } from './play.ts';

const browser = await openBrowser();
try {
  const demo = await playDemo(() => {});
  const page = await browser.newPage({ viewport: { width: 1000, height: 880 } });
  await page.goto(demo.url);
  await page.screenshot({ path: join(CHECKOUT, 'docs/console.png') });
  await demo.stop();
} finally {
  await browser.close();
}
