# Valid samples for the fields of Kubernetes objects, and of popular custom resources.
#
# A name matches the last words of a key, so `labels` also serves `podLabels`. The longest match wins.
# `parent/name` matches only below that parent. `~` means that no sample is valid by itself.
# TAG becomes letters, and PORT and NODE_PORT numbers, that differ from one option to the next.

labels: {example.com/first-TAG: one, example.com/second-TAG: two}
annotations: {example.com/first-TAG: one, example.com/second-TAG: two}
nodeSelector: {example.com/first-TAG: one, example.com/second-TAG: two}
containers: &containers
  - {name: first-TAG, image: "registry.example.com/first:1.0"}
  - {name: second-TAG, image: "registry.example.com/second:1.0"}
sidecars: *containers
env: &env [{name: FIRST_TAG, value: one}, {name: SECOND_TAG, value: two}]
envs: *env
envVars: *env
envFrom:
  - configMapRef: {name: first-TAG, optional: true}
  - secretRef: {name: second-TAG, optional: true}
args: &args [--first-TAG=one, --second-TAG=two]
arguments: *args
flags: *args
command: [/bin/example, --first=one]
volumes: [{name: first-TAG, emptyDir: {}}, {name: second-TAG, emptyDir: {}}]
volumeMounts: [{name: first-TAG, mountPath: /first-TAG}, {name: second-TAG, mountPath: /second-TAG}]
pullSecrets: [{name: first-TAG}, {name: second-TAG}]
containers/ports: [{name: first-TAG, containerPort: PORT}]
tolerations:
  - {key: example.com/first, operator: Exists, effect: NoSchedule}
  - {key: example.com/second, operator: Exists, effect: NoSchedule}
affinity:
  nodeAffinity: &nodeAffinity
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: example.com/first, operator: Exists}]}]
nodeAffinity: *nodeAffinity
podAffinity: ~
antiAffinity: ~
sessionAffinity: ClientIP
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}
  - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
hostAliases: [{ip: 192.0.2.1, hostnames: [first.example.com]}, {ip: 192.0.2.2, hostnames: [second.example.com]}]
dnsConfig: {nameservers: [192.0.2.1], searches: [example.com]}
securityContext: {runAsUser: 1000, runAsGroup: 1000}
resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 128Mi}}
rules/resources: [configmaps, pods]
lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
accessModes: [ReadWriteOnce]
externalIPs: [192.0.2.1, 192.0.2.2]
sourceRanges: [192.0.2.0/24, 198.51.100.0/24]
hosts: [first.example.com, second.example.com]
spec/tls: [{secretName: first-TAG, hosts: [first.example.com, second.example.com]}]
relabelings: &relabelings [{action: labeldrop, regex: first}, {action: labeldrop, regex: second}]
relabelConfigs: *relabelings
targetLabels: [first, second]
sourceLabels: [first, second]
matchNames: [first, second]
controlledResources: [cpu, memory]
minAllowed: {cpu: 100m, memory: 128Mi}
maxAllowed: {cpu: "2", memory: 2Gi}

name: example-TAG
nameOverride: example-TAG
fullnameOverride: example-TAG
namespace: example
namespaceOverride: example
secret: example-TAG
configMap: example-TAG
claim: example-TAG
class: example
key: example
topologyKey: kubernetes.io/hostname
user: example
username: example
password: example
host: first.example.com
hostname: example
domain: example.com
url: https://example.com
path: /example-TAG
subPath: example
pathType: Prefix
image: registry.example.com/example:1.0
registry: registry.example.com
repository: example/example
tag: v1.0.0
digest: sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
pullPolicy: IfNotPresent
dnsPolicy: ClusterFirst
scheme: http
httpGet/scheme: HTTP
protocol: TCP
port: PORT
nodePort: NODE_PORT
loadBalancerIP: 192.0.2.1
trafficPolicy: Local
interval: 60s
timeout: 10s
schedule: 0 6 * * *
seconds: 30
replicas: 2
limit: 10
sizeLimit: 1Gi
size: 1Gi
storage: 1Gi
percentage: 80
averageUtilization: 80
runAsUser: 1000

# These must agree with other fields, or exclude them.
matchLabels: ~
selector: ~
selectorLabels: ~
minAvailable: ~
maxUnavailable: ~
clusterIP: ~
externalName: ~
healthCheckNodePort: ~
targetPort: ~
hostPort: ~
portName: ~
strategy: ~
probe: ~
apiVersion: ~
versionOverride: ~
