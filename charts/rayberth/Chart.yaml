apiVersion: v2
name: rayberth
description: Node labels and GPU placement for Ray on Kubernetes
type: application
version: 0.2.0
appVersion: "0.2.0"
kubeVersion: ">=1.30.0-0"
