apiVersion: v2
name: refloat
description: Runs Refloat's operations on etcd and Kubernetes clusters from Kubernetes resources
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
