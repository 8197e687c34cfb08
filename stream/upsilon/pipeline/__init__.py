"""The only code that knows Faust and Kafka: the worker, its relay, and the publisher."""
