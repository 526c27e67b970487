"""A real Kafka broker. `env` holds its listeners, users and stores (see docs/development.md)."""

import json
import uuid
from dataclasses import dataclass
from functools import cached_property

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic

from support.services import Service, wait_for

MESSAGE_MAX_BYTES = 128 << 20


@dataclass
class Message:
    """A value or key is bytes, text, None, or anything else to be sent as JSON."""

    value: object
    key: object = None
    partition: int | None = None
    timestamp: int | None = None  # epoch milliseconds
    headers: list | dict | None = None


class Kafka(Service):
    name = "kafka"

    @property
    def bootstrap(self):
        return self.env["KAFKA_BOOTSTRAP"]

    @cached_property
    def admin(self):
        return AdminClient({"bootstrap.servers": self.bootstrap, "log_level": 2})

    def create_topic(self, partitions=1, *, name=None, config=None):
        """Create a topic, by default with a new name, and return its name."""
        name = name or f"topic-{uuid.uuid4().hex[:12]}"
        topic = NewTopic(name, partitions, 1, config=config or {})
        self.admin.create_topics([topic], operation_timeout=60)[name].result()
        wait_for(lambda: self.led_partitions(name) == partitions)
        return name

    def producer(self, config=None):
        defaults = {
            "bootstrap.servers": self.bootstrap,
            "message.max.bytes": MESSAGE_MAX_BYTES,
            # A new leader can refuse the first batch; with more in flight they would overtake it.
            "max.in.flight.requests.per.connection": 1,
            "retry.backoff.ms": 20,
        }
        return Producer(defaults | (config or {}))

    def produce(self, topic, messages, config=None):
        """Send Messages or bare values, and return the (partition, offset) of each.

        Those with no partition are dealt round the partitions in turn.
        """
        partitions = wait_for(lambda: self.led_partitions(topic))
        producer = self.producer(config)
        outcomes = {}
        for index, each in enumerate(messages):
            message = each if isinstance(each, Message) else Message(each)

            def delivered(error, sent, index=index):
                outcomes[index] = error or (sent.partition(), sent.offset())

            producer.produce(
                topic,
                _encode(message.value),
                _encode(message.key),
                index % partitions if message.partition is None else message.partition,
                on_delivery=delivered,
                timestamp=message.timestamp or 0,
                headers=message.headers,
            )
            if len(producer) >= 50_000:
                producer.flush(120)
        assert producer.flush(120) == 0, "the broker did not take every message"
        errors = [outcome for outcome in outcomes.values() if not isinstance(outcome, tuple)]
        assert not errors, errors[0]
        return [outcomes[index] for index in range(len(outcomes))]

    def consume(self, topic, isolation="read_committed"):
        """Return all messages of the topic."""
        consumer = Consumer(
            {
                "bootstrap.servers": self.bootstrap,
                "group.id": "unused",
                "enable.auto.commit": False,
                "enable.partition.eof": True,
                "fetch.wait.max.ms": 10,
                "fetch.queue.backoff.ms": 10,
                "isolation.level": isolation,
            }
        )
        left = self.led_partitions(topic)
        consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in range(left)])
        found = []
        while left:
            message = consumer.poll(60)
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF
                left -= 1
            else:
                found.append(message)
        consumer.close()
        return found

    def topic_id(self, topic):
        found = self.admin.describe_topics(TopicCollection([topic]))[topic].result()
        return str(found.topic_id)

    def led_partitions(self, topic):
        partitions = self.admin.list_topics(topic, timeout=60).topics[topic].partitions
        return sum(partition.leader >= 0 for partition in partitions.values())


def _encode(value):
    if value is None or isinstance(value, bytes):
        return value
    return (value if isinstance(value, str) else json.dumps(value)).encode()
