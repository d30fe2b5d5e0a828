import { InvalidInput } from '../../../events/errors.ts';
import { url } from '../../catalog/api.ts';
import type { Entity } from '../../catalog/entities.ts';
import { joinFqn, parentFqn, splitFqn } from '../../catalog/fqn.ts';
import { digestOf } from '../../ownership/ownership.ts';
import { isText, readSlots } from '../../ownership/slots.ts';
import { plainLocation } from '../../storage/location.ts';
import { didYouMean } from '../../util/text.ts';
import { newMemory, remember, type Session } from '../state/session.ts';
import type { AdoptedEntity } from './adoption.ts';

export const FIRST_VERSION = 0.1;

/** The catalog runs its own crawlers as this bot. */
export const CRAWLERS_BOT = 'ingestion-bot';

/** Service types that feeders create pipelines in. Any other type belongs to an orchestrator's connector. */
const FED_SERVICES = ['OpenLineage', 'Spark', 'CustomPipeline'];

/** A tool that fed the catalog before Lakeline, identified by the users that it wrote as. */
export class Feeder {
  private constructor(
    private readonly session: Session,
    readonly users: string[],
  ) {}

  static async named(session: Session, names: string[]): Promise<Feeder> {
    const users = await Promise.all(names.map((name) => userNamed(session, name)));
    return new Feeder({ ...session, memory: newMemory() }, users);
  }

  is(user: string | undefined): boolean {
    return user !== undefined && this.users.includes(user.toLowerCase());
  }

  madePipeline(fqn: string): Promise<boolean> {
    return remember(this.session, `pipeline ${fqn}`, async () => {
      const pipeline = await this.session.catalog.named('pipeline', fqn);
      return pipeline !== undefined && (await this.adoptionOf('pipeline', pipeline)) !== undefined;
    });
  }

  /** Undefined unless the feeder created it, and no connector or dbt has taken it over. */
  async adoptionOf(type: 'table' | 'pipeline', observed: Entity): Promise<AdoptedEntity | undefined> {
    const { id, fullyQualifiedName: fqn, locationPath } = observed;
    const isFed =
      type === 'table'
        ? !observed.sourceHash && !observed.dataModel
        : FED_SERVICES.includes(observed.serviceType ?? '') ||
          splitFqn(fqn)[0] === this.session.config.services.pipelines;
    if (!isFed) return undefined;
    const first =
      observed.version === FIRST_VERSION
        ? observed
        : await this.session.catalog.get<Entity>(url`/${`${type}s`}/${id}/versions/${FIRST_VERSION}`);
    if (!first || !this.is(first.updatedBy)) return undefined;
    const texts = Object.entries(readSlots(type, first)).filter(([slot]) => isText(slot));
    const doubtful = type === 'table' && first.updatedBy === CRAWLERS_BOT && !(await this.isStamped(parentFqn(fqn)));
    return {
      entity: { type, fqn, id },
      texts: Object.fromEntries(texts.map(([slot, text]) => [slot, digestOf(text)])),
      ...(locationPath && { location: plainLocation(locationPath) }),
      ...(doubtful && { doubtful }),
    };
  }

  /**
   * Whether a crawler sets `sourceHash` on this schema's tables, so that a table without one is not the crawler's. The
   * official OpenLineage connector sets it on its stubs too, but gives them no table type.
   */
  private isStamped(schema: string): Promise<boolean> {
    return remember(this.session, `stamped ${schema}`, async () => {
      for await (const table of this.session.catalog.tablesIn(schema))
        if (table.sourceHash && table.tableType) return true;
      return false;
    });
  }
}

/** A deleted user counts: its writes are still there. */
async function userNamed({ catalog }: Session, given: string): Promise<string> {
  const name = given.toLowerCase();
  const user = name.includes('"') ? undefined : await catalog.named('user', joinFqn([name]));
  if (user) return user.name.toLowerCase();
  const hint = didYouMean(name, await catalog.namesOf('user'));
  throw new InvalidInput(`The catalog has no user or bot ${given}${hint ? `. ${hint}` : ''}`);
}
