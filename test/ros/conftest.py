import os

import pytest
from helpers import wait_until


class Probe:
    """A node of the test's own, in a namespace that nothing else uses."""

    def __init__(self, node):
        self.node, self.namespace = node, node.get_namespace()

    def collect(self, message_type, topic, qos=10):
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def until(self, condition):
        import rclpy

        return wait_until(
            lambda: [rclpy.spin_once(self.node, timeout_sec=0) for _ in range(20)] and condition()
        )


@pytest.fixture
def probe():
    import rclpy
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("probe", namespace=f"/test_{os.getpid()}")
    yield Probe(node)
    node.destroy_node()
    rclpy.shutdown()
