import { prepareCuration } from '../entities/curation.ts';
import { ApiError } from '../errors.ts';
import type { Entity, Reference } from '../model.ts';
import { type Call, parseBody, type Reply, type Route, route } from '../router.ts';
import { object, references } from '../schemas/common.ts';
import { referenceTo } from '../store.ts';
import { copy } from '../values.ts';

type Membership = (asset: Entity, group: Reference) => Partial<Entity>;

const assetsRequest = object({ assets: references }, {});

export const assetRoutes: Route[] = [
  membershipRoute('domain', 'add', (asset, domain) =>
    asset.domains?.[0]?.id === domain.id ? {} : { domains: [domain], dataProducts: [] },
  ),
  membershipRoute('domain', 'remove', (asset, domain) =>
    asset.domains?.[0]?.id === domain.id ? { domains: [], dataProducts: [] } : {},
  ),
  membershipRoute('dataProduct', 'add', ({ dataProducts = [] }, product) => ({
    dataProducts: [...dataProducts, product],
  })),
  membershipRoute('dataProduct', 'remove', ({ dataProducts = [] }, product) => ({
    dataProducts: dataProducts.filter(({ id }) => id !== product.id),
  })),
];

/** Answers 200 unless every asset fails. */
function membershipRoute(type: string, action: string, membership: Membership): Route {
  return route(`PUT /${type}s/{name}/assets/${action}`, (call, name): Reply => {
    const group = referenceTo(call.store.named(type, name));
    const results = parseBody(call, assetsRequest).assets.map((request) => ({
      request,
      message: tryToChange(call, request, (asset) => membership(asset, group)),
    }));
    const failedRequest = results.filter(({ message }) => message !== undefined);
    const successRequest = results.filter(({ message }) => message === undefined);
    const failure = successRequest.length === 0 ? 'failure' : 'partialSuccess';
    const status = failedRequest.length === 0 ? 'success' : failure;
    const counts = {
      numberOfRowsProcessed: results.length,
      numberOfRowsPassed: successRequest.length,
      numberOfRowsFailed: failedRequest.length,
    };
    return { status: status === 'failure' ? 400 : 200, body: { status, ...counts, successRequest, failedRequest } };
  });
}

/** Gives the reason when the change is refused. */
function tryToChange(
  call: Call,
  { type, id }: Reference,
  change: (asset: Entity) => Partial<Entity>,
): string | undefined {
  try {
    const row = call.store.withId(type, id);
    const asset = { ...copy(row.entity), ...change(row.entity) };
    prepareCuration(call, row.kind, asset, row.parent);
    call.store.save(row, asset);
    return undefined;
  } catch (error) {
    if (error instanceof ApiError) return error.message;
    throw error;
  }
}
