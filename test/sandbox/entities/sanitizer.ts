const KEPT_TAGS = new Set('a b blockquote br code div em h1 h2 h3 i li ol p pre span strong u ul'.split(' '));

/** What servers from 1.13 do to a description in a POST or PUT: unknown tags go, and some punctuation is escaped. */
export function sanitize(description: string): string {
  return description
    .replace(/<\/?([a-zA-Z][^\s/>]*)[^>]*>/g, (tag, name: string) => (KEPT_TAGS.has(name.toLowerCase()) ? tag : ''))
    .replaceAll("'", '&#39;')
    .replaceAll('`', '&#96;');
}
