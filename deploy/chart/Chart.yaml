apiVersion: v2
name: lakeline
description: Keeps a stock OpenMetadata catalog true to a lakehouse within seconds
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [openmetadata, knative, delta-lake, openlineage]
