logLevel: info
memory: 64Mi
