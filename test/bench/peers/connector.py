"""Do what `metadata ingest` does with one of OpenMetadata's connectors: connector.py SOURCE_JSON

The last line of output is JSON. Start-up is imports, configuration and the connection test, and work is the rest, less
any wait for Kafka. The catalog is named by OPENMETADATA_URL and OPENMETADATA_TOKEN.
"""
import json
import os
import sys
import time


class TimedConsumer:
    """The connector ends only after some idle seconds, which are no work."""

    def __init__(self, consumer):
        self.consumer, self.waited = consumer, 0.0

    def poll(self, timeout):
        began = time.monotonic()
        message = self.consumer.poll(timeout)
        self.waited += time.monotonic() - began
        return message

    def close(self):
        self.consumer.close()


def clocks():
    return time.monotonic(), sum(os.times()[:4])


def main():
    source, began = json.loads(sys.argv[1]), clocks()
    from metadata.workflow.metadata import MetadataWorkflow
    workflow = MetadataWorkflow.create({
        "source": source, "sink": {"type": "metadata-rest", "config": {}},
        "workflowConfig": {"loggerLevel": "WARN", "openMetadataServerConfig": {
            "hostPort": f"{os.environ['OPENMETADATA_URL']}/api", "authProvider": "openmetadata",
            "securityConfig": {"jwtToken": os.environ["OPENMETADATA_TOKEN"]}}}})
    consumer = TimedConsumer(None)
    if source["type"] == "openlineage":
        consumer = workflow.source.client = TimedConsumer(workflow.source.client)
    ready = clocks()
    workflow.execute()
    ended = clocks()
    print(json.dumps({"startSeconds": ready[0] - began[0], "startCpuSeconds": ready[1] - began[1],
                      "seconds": ended[0] - ready[0] - consumer.waited, "cpuSeconds": ended[1] - ready[1]}))


main()
