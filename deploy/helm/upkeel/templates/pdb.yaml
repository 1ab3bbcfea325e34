apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "upkeel.metadata" . | nindent 2 }}
spec:
  # Not minAvailable, which would block every drain when there is one replica.
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "upkeel.selector" . | nindent 6 }}
