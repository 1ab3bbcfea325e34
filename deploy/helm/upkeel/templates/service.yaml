# Only for scraping. Slack never connects to upkeel.
apiVersion: v1
kind: Service
metadata:
  {{- include "upkeel.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  # A replica whose database is away is not ready, and its metrics say why.
  publishNotReadyAddresses: true
  selector:
    {{- include "upkeel.selector" . | nindent 4 }}
  ports:
    - { name: http, port: {{ .Values.port }}, targetPort: http }
