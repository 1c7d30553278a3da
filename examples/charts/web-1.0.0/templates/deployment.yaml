apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
      - name: web
        image: example.com/web:{{ .Chart.Version }}
        env:
        - name: LOG_LEVEL
          value: {{ .Values.level | quote }}
        resources:
          limits:
            memory: {{ .Values.memory }}
