apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: {{ .Release.Name }}
    spec:
      containers:
      - name: web
        image: example.com/web:{{ .Chart.Version }}
        env:
        - name: LOG_LEVEL
          value: {{ .Values.logLevel | quote }}
        resources:
          limits:
            memory: {{ .Values.memory }}
