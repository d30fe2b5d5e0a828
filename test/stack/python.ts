import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const run = promisify(execFile);

export const cacheFolder =
  process.env.STACK_DIR || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'lakeline-test-stack');

/** The interpreter of a cached virtual environment that holds these pip requirements. */
export async function pythonWith(packages: string[]): Promise<string> {
  const digest = createHash('sha256').update(packages.toSorted().join('\n')).digest('hex').slice(0, 16);
  const link = join(cacheFolder, `python-${digest}`);
  if (!existsSync(link)) {
    await mkdir(cacheFolder, { recursive: true });
    // An environment cannot be moved, so a link marks it as complete.
    const folder = await mkdtemp(`${link}.`);
    try {
      await install(folder, packages);
      await symlink(folder, link);
    } catch (error) {
      await rm(folder, { recursive: true, force: true });
      const builtByParallelRun = existsSync(link);
      if (!builtByParallelRun) throw error;
    }
  }
  return join(link, 'bin', 'python');
}

async function install(folder: string, packages: string[]): Promise<void> {
  await run('python3', ['-m', 'venv', folder]).catch((cause) => {
    throw new Error('These tests need python3 on PATH, with its venv module.', { cause });
  });
  if (packages.length === 0) return;
  const pip = ['-m', 'pip', 'install', '--quiet', '--disable-pip-version-check', ...packages];
  await run(join(folder, 'bin', 'python'), pip, { maxBuffer: 16 * 1024 * 1024 });
}
