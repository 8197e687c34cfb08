apiVersion: v2
name: upsilon
description: Upsilon's workers and servers, on a Kafka and a Redis that you already have.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
