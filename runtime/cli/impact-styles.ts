import { plain } from './output.ts';

/** How a report is laid out. Whatever comes from the catalog or Nessie goes through `name`. */
export interface Style {
  name(text: string): string;
  title(text: string): string[];
  heading(text: string): string[];
  item(text: string, depth: number): string;
}

const text: Style = {
  name: (name): string => name,
  title: (title): string[] => [title],
  heading: (heading): string[] => ['', heading],
  item: (item, depth): string => `${'  '.repeat(depth + 1)}${item}`,
};

const markdown: Style = {
  name: codeSpan,
  title: (title): string[] => [`## ${title}`],
  heading: (heading): string[] => ['', `### ${heading}`, ''],
  item: (item, depth): string => `${'  '.repeat(depth)}- ${item}`,
};

export const STYLES: ReadonlyMap<string, Style> = new Map(Object.entries({ text, markdown }));

/** A code span keeps a name from rendering as a link, HTML or a mention. The fence outgrows any backticks in it. */
function codeSpan(name: string): string {
  const longest = (name.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const [fence, padding] = ['`'.repeat(longest + 1), longest > 0 || name === '' ? ' ' : ''];
  return fence + padding + plain(name) + padding + fence;
}
