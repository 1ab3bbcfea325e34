apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "upkeel.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    # An old replica leaves only once a new one is ready.
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "upkeel.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "upkeel.selector" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "upkeel.selector" . | nindent 20 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: upkeel
          image: {{ required "Name the image that you built from deploy/Dockerfile with --set image=…" .Values.image | quote }}
          args: [serve, --listen, "{{ .Values.address }}:{{ .Values.port }}"]
          ports:
            - { name: http, containerPort: {{ .Values.port }} }
          envFrom:
            - secretRef: { name: {{ .Values.secrets.env | quote }} }
          env:
            - { name: LOG_LEVEL, value: {{ .Values.logLevel | quote }} }
            # Named by itself, so that a pod does not start without it: replicas must share their database.
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef: { name: {{ .Values.secrets.env | quote }}, key: DATABASE_URL }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/upkeel, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          projected:
            # 0440
            defaultMode: 288
            sources:
              - configMap: { name: {{ include "upkeel.name" . }} }
              - secret: { name: {{ .Values.secrets.files | quote }} }
        - name: tmp
          emptyDir: {}
