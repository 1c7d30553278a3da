apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/shop:2.1
        ports:
        - {name: http, containerPort: 8080}
        volumeMounts:
        - {name: uploads, mountPath: /uploads}
      volumes:
      - name: uploads
        persistentVolumeClaim: {claimName: uploads}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
  - port: 80
    targetPort: htpp
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: uploads
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
