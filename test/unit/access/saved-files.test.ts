import { expect, it } from 'vitest';
import { entriesIn } from '../../../events/event-file.ts';
import { declaration } from '../../../events/governance.ts';
import { linesOf } from '../../../runtime/cli/text-file.ts';
import { loadConfig } from '../../../shared/config/load.ts';
import { readYamlFile } from '../../../shared/config/yaml-file.ts';
import { tempConfig } from '../../support/temp.ts';

it('reads a quoted number or flag, and a keyword in capitals, as what they mean', async () => {
  const text =
    'marquez: { overlapMinutes: "30", forward: "False" }\ngate: { keys: [{ secretFile: "1", Encoding: Base64 }] }';
  expect(await loadConfig(tempConfig(text))).toMatchObject({
    marquez: { overlapMinutes: 30, forward: false },
    gate: { keys: [{ secretFile: '1', encoding: 'base64' }] },
  });
});

it('names an unknown key inside a list, with its line and the nearest valid one', async () => {
  const text = '\uFEFFaccess:\r\n\r\n  tokens:\r\n    - name: spark\r\n      flie: /token\r\n';
  await expect(loadConfig(tempConfig(text))).rejects.toThrow('line 5: unknown key "flie". Did you mean "file"?');
});

const readers = [
  ['config', loadConfig],
  ['governance', (file: string) => readYamlFile(file, declaration)],
  ['events', (file: string) => linesOf(file).next()],
] as const;

it.each(readers)('says how to save a %s file that is in Windows-1252', async (_, read) => {
  await expect(read(tempConfig(Buffer.from('name: café\n', 'latin1')))).rejects.toThrow('Save the file as UTF-8');
});

it.each(readers)('names the cause for a %s file in UTF-16 without a mark', async (_, read) => {
  await expect(read(tempConfig(Buffer.from('name: x\n', 'utf16le')))).rejects.toThrow('UTF-16 with a byte order mark');
});

it.each([
  ['in UTF-16BE', Buffer.from('\uFEFF{"a":"é"}\r\n{"a":2}', 'utf16le').swap16()],
  ['from two files with marks, joined', Buffer.from('\uFEFF{"a":"é"}\n\uFEFF{"a":2}\n')],
])('reads events %s', async (_, bytes) => {
  const entries = [];
  for await (const entry of entriesIn(linesOf(tempConfig(bytes)))) entries.push(entry);

  expect(entries).toMatchObject([{ event: { a: 'é' } }, { event: { a: 2 } }]);
});
