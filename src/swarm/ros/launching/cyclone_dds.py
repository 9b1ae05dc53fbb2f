"""Cyclone DDS settings for a simulation."""

import os

from swarm.ros.launching.middleware import MiddlewareSettings

#: Without multicast each process needs a participant index, and Humble has too few for a team of
#: eight. The interface is left to ROS: on Humble, naming it a second time is an error.
_MANY_PROCESSES = (
    "<CycloneDDS><Domain><Discovery>"
    "<MaxAutoParticipantIndex>100</MaxAutoParticipantIndex>"
    "</Discovery></Domain></CycloneDDS>"
)


def for_one_machine() -> MiddlewareSettings:
    """The user's configuration is replaced. It is read after ROS's own, so its peers, interfaces
    and multicast would override the setting that keeps the nodes on the machine.
    """
    settings = MiddlewareSettings({"CYCLONEDDS_URI": _MANY_PROCESSES})
    if os.environ.get("CYCLONEDDS_URI", "") not in ("", _MANY_PROCESSES):
        settings.notices.append("to stay on this machine, this run ignores CYCLONEDDS_URI")
    return settings
