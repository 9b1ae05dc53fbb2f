"""What every node shares: checked parameters, and a deadline in place of timers."""

import math
from collections.abc import Callable, Collection
from typing import Any

from pydantic import BaseModel
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile

# Its home is rclpy.qos_event in Humble, and rclpy.event_handler since. Both releases have it here.
from rclpy.subscription import SubscriptionEventCallbacks

from swarm.errors import InputError

#: ROS declares these itself.
BUILT_IN = ("use_sim_time", "start_type_description_service", "qos_overrides.")


class SwarmNode(Node):  # type: ignore[misc]
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True, **options)
        self._due = math.inf
        #: Told of each new `due`.
        self.on_due: Callable[[float], None] = lambda due: None
        #: Set when the node's work is done, which ends its process.
        self.finished = False
        #: Whether it has no deadline to meet, as in lock step.
        self.unhurried = False
        #: Further nodes that share its process.
        self.companions: list[SwarmNode] = []

    @property
    def due(self) -> float:
        """The steady time at which the process should call `wake`."""
        return self._due

    @due.setter
    def due(self, due: float) -> None:
        self._due = due
        self.on_due(due)

    def given(self) -> dict[str, Any]:
        parameters = self.get_parameters_by_prefix("")
        return {key: p.value for key, p in parameters.items() if not key.startswith(BUILT_IN)}

    def show_settings(
        self,
        settings: BaseModel,
        changeable: Collection[str] = (),
        change: Callable[[dict[str, Any]], None] = lambda changes: None,
    ) -> None:
        """Declare the defaults too, so that `ros2 param` lists them.

        `change` is called when `changeable` ones are set, and may refuse with an `InputError`.
        """
        for name, field in type(settings).model_fields.items():
            key, value = field.alias or name, getattr(settings, name)
            about = ParameterDescriptor(
                description=field.description or "",
                read_only=key not in changeable,
                # Users type 1 for 1.0.
                dynamic_typing=key in changeable,
            )
            if key in changeable and self.has_parameter(key):
                self.undeclare_parameter(key)
            if isinstance(value, int | float | str) and not self.has_parameter(key):
                self.declare_parameter(key, value, about, ignore_override=True)

        def on_set(parameters: list[Parameter]) -> SetParametersResult:
            changes = {parameter.name: parameter.value for parameter in parameters}
            try:
                for key in changes.keys() - changeable:
                    raise InputError(f"{key}: is read once, at start")
                change(changes)
            except InputError as error:
                return SetParametersResult(successful=False, reason=str(error))
            return SetParametersResult(successful=True)

        self.add_on_set_parameters_callback(on_set)

    def distinct_topics(self, *names: str) -> list[str]:
        """Without those that the namespace or a remapping makes the same as another."""
        return list({self.resolve_topic_name(name): name for name in names}.values())

    def listen(self, message_type: type, topic: str, callback: Any, profile: QoSProfile) -> Any:
        """Subscribe, with no warning about publishers that another profile is there for."""
        quiet = SubscriptionEventCallbacks(use_default_callbacks=False)
        return self.create_subscription(
            message_type, topic, callback, profile, event_callbacks=quiet
        )

    def wake(self, now: float) -> None:
        self.due = math.inf

    def close(self) -> None:
        """Called once, while the node can still publish."""

    def is_draining(self, now: float) -> bool:
        """Whether the process should go on taking in messages, though its work is over."""
        return False


def as_parameters(values: dict[str, Any]) -> list[Parameter]:
    return [Parameter(name, value=value) for name, value in values.items()]


class Watchdog:
    """Counts time spent waiting. A pause of the whole run, as by Ctrl-Z, hardly counts."""

    LONGEST_GAP = 1.0

    def __init__(self) -> None:
        self._waited, self._checked = 0.0, math.inf

    def feed(self) -> None:
        self._waited = 0.0

    def expired(self, now: float, limit: float) -> bool:
        self._waited += min(max(now - self._checked, 0.0), self.LONGEST_GAP)
        self._checked = now
        return self._waited > limit
