"""Publishing a run's settings and model, so that any bag of it explains itself."""

from pathlib import Path
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

from swarm.bags.settings import RunCard
from swarm.config import SimulatorSettings
from swarm.policies import catalogue
from swarm.protocol import topics
from swarm.robot.settings import RealRobotSettings
from swarm.ros import messages, qos


def announce_run(
    node: Node,
    settings: SimulatorSettings | RealRobotSettings,
    swarm: str,
    radius: float,
    n: int | None,
) -> list[tuple[str, Any]]:
    """Gives the topics and messages that it published."""
    where = catalogue.locate(settings.policy, settings.task)
    is_hand_written = where in catalogue.HAND_WRITTEN
    shown = settings.model_dump(
        mode="json", exclude={"record", "trace", "as_json"}, exclude_none=True
    )
    card = RunCard(
        task=settings.task,
        hand_written=where if is_hand_written else "",
        swarm=swarm,
        hops=settings.hops,
        radius=radius,
        rate=settings.rate,
        n=n,
        settings={**shown, "policy": Path(where).name},
    )
    card_messages = [(topics.RUN, String(data=card.model_dump_json()))]
    if not is_hand_written:
        card_messages.append((topics.MODEL, messages.bytes_message(Path(where).read_bytes())))
    for topic, message in card_messages:
        node.create_publisher(type(message), topic, qos.latched(1)).publish(message)
    return card_messages
