"""How a robot is getting on, when nothing holds it."""

from swarm.robot.controller import Controller
from swarm.robot.geometry import STOP
from swarm.robot.roster import Peer
from swarm.robot.status import FORGET_ADVICE, Hold, State, robots_named


def progress(
    controller: Controller, is_there: bool, on_goal: list[Peer], silent: list[Peer]
) -> Hold:
    """`on_goal` has the robots that leave it no room to rest on its goal."""
    stands, reasons = controller.command == STOP, []
    state: State = "arrived" if is_there and stands else "driving"
    # One that is driving may yet move on, but there is no use in waiting for any other.
    is_stuck = stands and not all(peer.takes_part for peer in on_goal)
    if not is_there and (is_stuck or controller.is_blocked):
        state, blockers = "blocked", robots_named(peer.beat.sender for peer in on_goal)
        reasons.append(f"its goal is taken by {blockers}" if on_goal else "no way to its goal")
    if silent:
        names = robots_named(peer.beat.sender for peer in silent)
        reasons.append(f"no word from {names}; {FORGET_ADVICE}")
    return Hold(state, "; ".join(reasons), "forget" if silent else None)
