import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { CHECKOUT } from '../../support/build.ts';
import { PAGES, proseOf } from './pages.ts';

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page: string) =>
  [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

const links = PAGES.flatMap((page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    page,
    file: path ? join(dirname(page), path) : page,
    anchor,
  })),
);

it('has a file and a heading for every relative link', () => {
  const broken = links.filter(
    ({ file, anchor }) => !existsSync(join(CHECKOUT, file)) || (anchor && !anchorsOf(file).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

it('links to every page of the manual from the README', () => {
  const linked = links.filter(({ page }) => page === 'README.md').map(({ file }) => file);
  expect(linked).toEqual(expect.arrayContaining(PAGES.filter((page) => page.startsWith('docs/'))));
});
