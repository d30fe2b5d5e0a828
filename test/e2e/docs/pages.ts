// Reads the project's Markdown files.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT } from '../../support/build.ts';

export interface Snippet {
  language: string;
  text: string;
}

const FENCE = /^( *)```(\w*)\n(.*?)^\1```$/gms;

const markdownIn = (folder: string, recursive: boolean): string[] =>
  readdirSync(join(CHECKOUT, folder), { recursive, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));

/** Paths from the checkout's root. */
export const PAGES = [
  ...markdownIn('.', false),
  ...['docs', 'deploy', 'examples', 'test'].flatMap((folder) => markdownIn(folder, true)),
];

export const read = (file: string): string => readFileSync(join(CHECKOUT, file), 'utf8');

/** A page's code blocks in their order, without the indentation that a list gives them. */
export function snippetsOf(page: string): Snippet[] {
  return [...read(page).matchAll(FENCE)].map(([, indent = '', language = '', text = '']) => ({
    language,
    text: text.replace(new RegExp(`^${indent}`, 'gm'), ''),
  }));
}

export const proseOf = (page: string): string => read(page).replace(FENCE, '');
