level: info
memory: 64Mi
