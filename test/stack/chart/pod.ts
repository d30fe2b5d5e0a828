// Does a kubelet's work for one pod: its containers become local processes, with the rendered arguments,
// environment and volumes. They listen on loopback, since only the image sets HOST.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { builtCli } from '../../support/build.ts';
import type { Json } from '../../support/catalog.ts';
import { cleanEnv, type Env, eventually } from '../../support/lakeline.ts';
import { tempFolder } from '../../support/temp.ts';

/** What a cluster gives its pods. */
export interface Surroundings {
  find(kind: 'Secret' | 'ConfigMap', name: string): Promise<Json>;
  /** The loopback URL that stands for a Service's name. */
  urlOf(service: string): string;
  /** The variables that lead to the Kubernetes API as this account. */
  signIn?(account: string): Promise<Env>;
  /** Takes what the containers print, as it comes. */
  print?(text: string): void;
}

export class Pod {
  /** What its containers have printed. */
  log = '';
  private isStopped = false;
  private readonly folder = tempFolder();
  private readonly running = new Map<ChildProcess, Promise<unknown>>();

  constructor(
    private readonly spec: Json,
    private readonly surroundings: Surroundings,
  ) {}

  /** Runs a Job's containers, and says whether all succeeded. */
  async complete(): Promise<boolean> {
    for (const container of this.spec.initContainers ?? []) if ((await this.run(container)) !== 0) return false;
    const codes = await Promise.all(this.spec.containers.map((container: Json) => this.run(container)));
    return codes.every((code) => code === 0);
  }

  /** Starts a server, and resolves once its readiness probe passes. */
  async serve(port: number, extra: Env = {}): Promise<void> {
    const [container] = this.spec.containers;
    let ended = false;
    const ending = this.run(container, { ...extra, PORT: String(port) }).finally(() => {
      ended = true;
    });
    const probe = async () => {
      if (ended) return;
      const { status } = await fetch(`http://127.0.0.1:${port}${container.readinessProbe.httpGet.path}`);
      if (status !== 200) throw new Error(`The pod is not ready:\n${this.log}`);
    };
    await Promise.race([ending, eventually(probe)]);
    if (ended) throw new Error(`The pod ended:\n${this.log}`);
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    this.isStopped = true;
    for (const child of this.running.keys()) child.kill(signal);
    await this.ended();
  }

  /** Resolves once the containers that have started are gone. */
  async ended(): Promise<void> {
    await Promise.all(this.running.values());
  }

  /** Brings the mounted files up to date, as a kubelet does about once a minute. */
  async syncVolumes(): Promise<void> {
    for (const { name, secret, configMap } of this.spec.volumes) {
      mkdirSync(join(this.folder, name), { recursive: true });
      if (!secret && !configMap) continue;
      const source = await this.surroundings.find(
        secret ? 'Secret' : 'ConfigMap',
        secret?.secretName ?? configMap.name,
      );
      if (!source && !secret?.optional) throw new Error(`The volume ${name} has no source`);
      for (const [key, value] of Object.entries<string>(source?.data ?? {})) {
        const path = secret?.items ? secret.items.find((item: Json) => item.key === key)?.path : key;
        if (!path) continue;
        const draft = join(tempFolder(), path);
        writeFileSync(draft, secret ? atob(value) : value);
        renameSync(draft, join(this.folder, name, path));
      }
    }
  }

  private async run(container: Json, extra: Env = {}): Promise<number | null> {
    await this.syncVolumes();
    const env = cleanEnv({ ...(await this.envOf(container)), ...extra });
    const [program, ...command] = container.command ?? ['node', builtCli()];
    if (program !== 'node') throw new Error(`The image has no ${program}`);
    if (this.isStopped) return null;
    const child = spawn(process.execPath, [...command, ...container.args], { env, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text) => {
        this.log += text;
        this.surroundings.print?.(text);
      });
    }
    const kill = () => child.kill('SIGKILL');
    process.setMaxListeners(0).once('exit', kill);
    const closed = once(child, 'close').finally(() => process.off('exit', kill));
    this.running.set(child, closed);
    return (await closed)[0];
  }

  private async envOf({ env: variables, volumeMounts }: Json): Promise<Env> {
    const { automountServiceAccountToken, serviceAccountName } = this.spec;
    const env: Env = {
      ...(automountServiceAccountToken !== false && (await this.surroundings.signIn?.(serviceAccountName))),
    };
    for (const { name, value, valueFrom } of variables) {
      env[name] = valueFrom ? await this.secretValue(valueFrom.secretKeyRef) : this.localised(value, volumeMounts);
    }
    return env;
  }

  private async secretValue({ name, key }: Json): Promise<string> {
    const value = (await this.surroundings.find('Secret', name))?.data[key];
    if (value === undefined) throw new Error(`The Secret ${name} has no ${key}`);
    return atob(value);
  }

  private localised(value: string, mounts: Json[]): string {
    const mount = mounts.find(({ mountPath }) => value.startsWith(`${mountPath}/`));
    if (mount) return value.replace(mount.mountPath, join(this.folder, mount.name));
    const local = value.replace(/^http:\/\/([\w-]+)\.[\w-]+\.svc\.cluster\.local/, (_, name) =>
      this.surroundings.urlOf(name),
    );
    if (/^https?:\/\/(?!127\.0\.0\.1:)/.test(local) && local !== process.env.TEST_S3_ENDPOINT) {
      throw new Error(`${local} is no server of this test`);
    }
    return local;
  }
}
