apiVersion: v2
name: upkeel
description: A Slack bot that upgrades self-managed Kubernetes clusters
type: application
version: 0.2.0
kubeVersion: ">=1.25.0-0"
