apiVersion: v2
name: crdgate
description: Denies CustomResourceDefinitions that cannot work, and changes that would harm stored objects
type: application
version: 0.1.0
appVersion: "0.1.0"
keywords: [admission, webhook, crd, validation]
annotations:
  licenses: Apache-2.0
