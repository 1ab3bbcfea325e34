# Required: an image that you built from deploy/Dockerfile, with its tag or digest.
image: ""
imagePullSecrets: []

# The text of upkeel.yaml, which is required, and of known_hosts. Give them with --set-file.
config: ""
knownHosts: ""
# More files to put beside upkeel.yaml, such as data files, by name.
files: {}

# The names of Secrets that you make yourself. No secret passes through Helm.
secrets:
  # SLACK_BOT_TOKEN, SLACK_APP_TOKEN, DATABASE_URL, and any variable that upkeel.yaml names.
  env: upkeel-env
  # The SSH key and any kubeconfig. Each becomes a file beside upkeel.yaml.
  files: upkeel-files

replicas: 2
# For /healthz, /readyz and /metrics. Where pods have IPv6 addresses, the address is "[::]".
address: 0.0.0.0
port: 9464
logLevel: info

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }

podAnnotations: {}
nodeSelector: {}
tolerations: []
