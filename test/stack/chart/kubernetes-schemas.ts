// What the chart may render. They are stricter than Kubernetes: a pod without limits or a read-only root fails.
import * as z from 'zod';

export const name = z.string().regex(/^[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/);
export const strings = z.record(z.string(), z.string());
export const labels = z.record(z.string(), z.string().regex(/^[\w.-]{1,63}$/));
export const secretKeyRef = z.strictObject({ secretKeyRef: z.strictObject({ name, key: z.string().min(1) }) });

export function object(
  apiVersion: string,
  body: z.ZodRawShape,
  annotations: z.ZodType = z.undefined().optional(),
): z.ZodType {
  const metadata = z.strictObject({ name, namespace: name, labels, annotations });
  return z.strictObject({ apiVersion: z.literal(apiVersion), kind: z.string(), metadata, ...body });
}

const variable = z.union([
  z.strictObject({ name: z.string(), value: z.string() }),
  z.strictObject({ name: z.string(), valueFrom: secretKeyRef }),
]);
const amounts = z.strictObject({ cpu: z.string().regex(/^\d+m?$/), memory: z.string().regex(/^\d+[MG]i$/) });

export const container = z.strictObject({
  name,
  image: z.string().regex(/^\S+:\S+$/),
  imagePullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']),
  command: z.array(z.string()).optional(),
  args: z.array(z.string()),
  env: z.array(variable).refine((env) => new Set(env.map((one) => one.name)).size === env.length, 'names must differ'),
  resources: z.strictObject({ requests: amounts, limits: amounts }),
  securityContext: z.strictObject({
    runAsNonRoot: z.literal(true),
    readOnlyRootFilesystem: z.literal(true),
    allowPrivilegeEscalation: z.literal(false),
    capabilities: z.strictObject({ drop: z.tuple([z.literal('ALL')]) }),
    seccompProfile: z.strictObject({ type: z.literal('RuntimeDefault') }),
  }),
  volumeMounts: z.tuple(
    [z.strictObject({ name: z.literal('tmp'), mountPath: z.literal('/tmp') })],
    z.strictObject({ name, mountPath: z.string().startsWith('/'), readOnly: z.literal(true) }),
  ),
});

export function probe(path: string) {
  return z.strictObject({ httpGet: z.strictObject({ path: z.literal(path), port: z.literal(8080) }) });
}
export const probeTimes = { periodSeconds: z.int(), timeoutSeconds: z.int(), failureThreshold: z.int().optional() };

const accountToken = z.strictObject({ audience: z.string(), expirationSeconds: z.int().min(600), path: name });
const volume = z.union([
  z.strictObject({
    name,
    projected: z.strictObject({ sources: z.tuple([z.strictObject({ serviceAccountToken: accountToken })]) }),
  }),
  z.strictObject({ name, emptyDir: z.strictObject({}) }),
  z.strictObject({ name, configMap: z.strictObject({ name }) }),
  z.strictObject({
    name,
    secret: z.strictObject({
      secretName: name,
      items: z.array(z.strictObject({ key: z.string(), path: z.string() })).optional(),
      optional: z.literal(true).optional(),
    }),
  }),
]);

/** Only fields that Knative allows with no feature flag. */
export const pod = z.strictObject({
  enableServiceLinks: z.literal(false),
  serviceAccountName: name.optional(),
  automountServiceAccountToken: z.literal(false).optional(),
  imagePullSecrets: z.array(z.strictObject({ name })).optional(),
  volumes: z.array(volume),
});

export const podAnnotations = z.strictObject({ 'checksum/config': z.hash('sha256') });

function template(spec: z.ZodRawShape) {
  return z.strictObject({ metadata: z.strictObject({ labels, annotations: podAnnotations }), spec: pod.extend(spec) });
}

const server = container.extend({
  ports: z.tuple([z.strictObject({ name: z.literal('http'), containerPort: z.literal(8080) })]),
  livenessProbe: probe('/health/liveness').extend(probeTimes),
  readinessProbe: probe('/health/readiness').extend(probeTimes),
  lifecycle: z
    .strictObject({ preStop: z.strictObject({ exec: z.strictObject({ command: z.array(z.string()) }) }) })
    .optional(),
});
const selector = z.strictObject({
  matchLabels: labels.optional(),
  matchExpressions: z
    .array(z.strictObject({ key: z.string(), operator: z.enum(['In', 'NotIn']), values: z.array(name).min(1) }))
    .optional(),
});
// An empty list of peers would let everyone in.
const peers = z.array(z.strictObject({ namespaceSelector: selector })).min(1);
const RBAC = 'rbac.authorization.k8s.io';

export const KUBERNETES_SCHEMAS: Record<string, z.ZodType> = {
  ConfigMap: object('v1', { data: strings }),
  Secret: object(
    'v1',
    { type: z.literal('Opaque'), data: z.strictObject({ LAKELINE_TOKEN: z.base64().min(40) }) },
    z.strictObject({ 'helm.sh/resource-policy': z.literal('keep') }),
  ),
  ServiceAccount: object('v1', { automountServiceAccountToken: z.literal(false).optional() }, strings.optional()),
  Service: object('v1', {
    spec: z.strictObject({
      selector: labels,
      ports: z.tuple([z.strictObject({ name, port: z.literal(80), targetPort: z.literal('http') })]),
    }),
  }),
  Role: object(`${RBAC}/v1`, {
    rules: z.array(
      z.strictObject({
        apiGroups: z.tuple([z.string()]),
        resources: z.tuple([name]),
        resourceNames: z.array(name).min(1),
        verbs: z.array(z.enum(['get', 'create', 'patch'])),
      }),
    ),
  }),
  RoleBinding: object(`${RBAC}/v1`, {
    roleRef: z.strictObject({ apiGroup: z.literal(RBAC), kind: z.literal('Role'), name }),
    subjects: z.tuple([z.strictObject({ kind: z.literal('ServiceAccount'), name, namespace: name })]),
  }),
  NetworkPolicy: object('networking.k8s.io/v1', {
    spec: z.strictObject({
      podSelector: selector,
      policyTypes: z.tuple([z.literal('Ingress')]),
      ingress: z.tuple([z.strictObject({ from: peers })]).optional(),
    }),
  }),
  Deployment: object('apps/v1', {
    spec: z.strictObject({
      replicas: z.int().positive(),
      selector,
      template: template({ terminationGracePeriodSeconds: z.int().min(30), containers: z.tuple([server]) }),
    }),
  }),
  Job: object(
    'batch/v1',
    {
      spec: z.strictObject({
        backoffLimit: z.int().nonnegative(),
        activeDeadlineSeconds: z.int().positive(),
        ttlSecondsAfterFinished: z.int().positive(),
        template: template({
          restartPolicy: z.enum(['Never', 'OnFailure']),
          initContainers: z.array(container).optional(),
          containers: z.array(container).min(1),
        }),
      }),
    },
    z.strictObject({
      'helm.sh/hook': z.enum(['pre-install,pre-upgrade', 'post-install,post-upgrade']),
      'helm.sh/hook-weight': z.string().regex(/^\d+$/),
      'helm.sh/hook-delete-policy': z.literal('before-hook-creation,hook-succeeded'),
    }),
  ),
};
