import os
import tempfile

import pytest
import torch
from helpers import swarm, wait_until
from hypothesis import settings

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_HOME"] = (_ros_home := tempfile.TemporaryDirectory()).name
torch.set_num_threads(1)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture
def cli(capsys):
    """Run a command in this process, and give its status, output and errors."""
    from swarm.cli.main import main

    def run(*arguments):
        status = main([str(word) for word in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def bag(tmp_path_factory):
    """Two lock-step episodes of four robots, with dropout and delay."""
    folder = tmp_path_factory.mktemp("bags") / "a bag"
    world = ["--n", 4, "--dropout", 0.3, "--delay", 1]
    swarm("run", "coverage", *world, "--rate", 0, "--episodes", 2, "--record", folder)
    return folder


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
