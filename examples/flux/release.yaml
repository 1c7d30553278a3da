apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: front
  namespace: shop
spec:
  interval: 1h
  chart:
    spec:
      chart: web
      version: 1.0.0
      sourceRef:
        kind: HelmRepository
        name: charts
  values:
    level: warn
    memory: 256Mi
