import { ApiError, unhandled } from '../errors.ts';
import { applyPatch, readPatch } from '../json-patch.ts';
import { edgeKey, endNamed, endWithId, storedDetails } from '../lineage/edges.ts';
import { graphAround } from '../lineage/graph.ts';
import type { Edge, Row } from '../model.ts';
import { authorize } from '../rights.ts';
import { type Call, integerParameter, json, ok, parse, type Reply, type Route, route } from '../router.ts';
import { edgeRequest, lineageDetails, lineageSource } from '../schemas/lineage.ts';

const MAX_DEPTH = 3;

export const lineageRoutes: Route[] = [
  route('PUT /lineage', putEdge),
  route('GET /lineage/getLineageEdge/{id}/{id}', (call, from, to) => ok({ edge: edgeBetween(call, from, to).details })),
  route('GET /lineage/{type}/{id}?upstreamDepth&downstreamDepth', (call, type, id) =>
    readGraph(call, endWithId(call.store, type, id)),
  ),
  route('GET /lineage/{type}/name/{fqn}?upstreamDepth&downstreamDepth', (call, type, fqn) =>
    readGraph(call, endNamed(call.store, type, fqn)),
  ),
  route('PATCH /lineage/{type}/{id}/{type}/{id}', (call, fromType, from, toType, to) =>
    patchEdge(call, endWithId(call.store, fromType, from), endWithId(call.store, toType, to)),
  ),
  route('DELETE /lineage/{type}/{id}/type/{source}', (call, _type, id, source) => deleteBySource(call, id, source)),
  route('DELETE /lineage/{type}/{id}/{type}/{id}', (call, fromType, from, toType, to) =>
    deleteEdge(call, endWithId(call.store, fromType, from, 'all'), endWithId(call.store, toType, to, 'all')),
  ),
  route('DELETE /lineage/{type}/name/{fqn}/{type}/name/{fqn}', (call, fromType, from, toType, to) =>
    deleteEdge(call, endNamed(call.store, fromType, from, 'all'), endNamed(call.store, toType, to, 'all')),
  ),
];

/** Replaces the details whole, whoever wrote them. */
function putEdge(call: Call): Reply {
  const { store, user } = call;
  const body = json(call);
  const { edge } = parse(body, edgeRequest);
  if ((body as { edge: { lineageDetails?: { source?: unknown } } }).edge.lineageDetails?.source === null) {
    throw unhandled('The source of an edge is null');
  }
  const from = endWithId(store, edge.fromEntity.type, edge.fromEntity.id);
  const to = endWithId(store, edge.toEntity.type, edge.toEntity.id);
  authorizeEnds(call, from, to);
  const stamps = { createdAt: store.now(), createdBy: user.name, updatedAt: store.now(), updatedBy: user.name };
  const details = { ...storedDetails(store, from, to, edge.lineageDetails ?? {}), ...stamps };
  store.edges.set(edgeKey(from.entity.id, to.entity.id), { from, to, details });
  return ok();
}

function authorizeEnds(call: Call, ...ends: Row[]): void {
  for (const { kind } of ends) authorize(call, 'EditLineage', kind.type);
}

function patchEdge(call: Call, from: Row, to: Row): Reply {
  const { store, user } = call;
  authorizeEnds(call, from, to);
  const edge = edgeBetween(call, from.entity.id, to.entity.id);
  const { createdAt, createdBy } = edge.details;
  const patched = storedDetails(store, from, to, applyPatch(edge.details, readPatch(call), lineageDetails));
  edge.details = { ...patched, createdAt, createdBy, updatedAt: store.now(), updatedBy: user.name };
  return ok(edge.details);
}

function deleteEdge(call: Call, from: Row, to: Row): Reply {
  authorizeEnds(call, from, to);
  if (!call.store.edges.delete(edgeKey(from.entity.id, to.entity.id))) throw edgeNotFound();
  return ok();
}

/** For the sources that pipelines write, this also takes every edge that names the entity, whatever its source. */
function deleteBySource({ store }: Call, id: string, source: string): Reply {
  const takesNamingEdges = ['PipelineLineage', 'OpenLineage'].includes(parse(source, lineageSource));
  for (const [key, { to, details }] of store.edges) {
    const isInto = to.entity.id === id && details.source === source;
    if (isInto || (takesNamingEdges && details.pipeline?.id === id)) store.edges.delete(key);
  }
  return ok();
}

function readGraph(call: Call, root: Row): Reply {
  const upstreamDepth = integerParameter(call, 'upstreamDepth', MAX_DEPTH, 1);
  const downstreamDepth = integerParameter(call, 'downstreamDepth', MAX_DEPTH, 1);
  return ok(graphAround(call.store, root, upstreamDepth, downstreamDepth));
}

function edgeBetween({ store }: Call, fromId: string, toId: string): Edge {
  const edge = store.edges.get(edgeKey(fromId, toId));
  if (!edge) throw edgeNotFound();
  return edge;
}

function edgeNotFound(): ApiError {
  return new ApiError(404, 'Lineage edge not found');
}
