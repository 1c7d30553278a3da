apiVersion: v1
kind: ServiceAccount
metadata:
  name: widgets
  namespace: widgets
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: widgets
rules:
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: widgets
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: widgets}
subjects:
- {kind: ServiceAccount, name: widgets, namespace: widgets}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: widgets
  namespace: widgets
spec:
  replicas: 1
  selector:
    matchLabels: {app: widgets}
  template:
    metadata:
      labels: {app: widgets}
    spec:
      serviceAccountName: widgets
      containers:
      - name: manager
        image: example.com/widgets:1.4.0
        ports:
        - containerPort: 9443
        env:
        - name: LOG_LEVEL
          value: info
---
apiVersion: v1
kind: Service
metadata:
  name: widgets
  namespace: widgets
spec:
  selector: {app: widgets}
  ports:
  - {port: 443, targetPort: 9443}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: widgets
webhooks:
- name: check.widgets.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 10
  clientConfig:
    service: {name: widgets, namespace: widgets}
    caBundle: Cg==
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [configmaps]
    operations: [CREATE, UPDATE]
