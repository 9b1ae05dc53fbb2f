"""`swarm replay` and `swarm report`."""

import sys
from typing import Any

from swarm.bags.settings import ReplaySettings, ReportSettings
from swarm.cli import nodes
from swarm.config import merge
from swarm.outputs import check_not_in_bag, check_output


def run(given: dict[str, Any]) -> int:
    settings = merge(ReplaySettings, given, node="player")
    return _verify(settings) if settings.verify else nodes.start("replay", given)


def _verify(settings: ReplaySettings) -> int:
    from swarm.bags.recording import Recording

    recording = Recording(settings.bag)

    from swarm.bags.verify import Verifier
    from swarm.policies.catalogue import load_for_acting

    other = load_for_acting(settings.policy, recording.card.task) if settings.policy else None
    verdict = Verifier(recording, other, settings.robot).run()
    if recording.warning:
        print(f"swarm: {recording.warning}", file=sys.stderr)
    skipped = f" ({verdict.skipped} more lack their context in the bag)" if verdict.skipped else ""
    if not verdict.first:
        print(f"all {verdict.checked} actions match{skipped}")
        return 0
    print(f"first mismatch: {verdict.first[0]}", *verdict.first[1:], sep="\n  then ")
    robots = ", ".join(
        f"robot {robot}: {count}" for robot, count in sorted(verdict.by_robot.items())
    )
    print(f"{verdict.by_robot.total()} of {verdict.checked} differ{skipped} ({robots})")
    return 1


def report(given: dict[str, Any]) -> int:
    settings = merge(ReportSettings, given)
    check_not_in_bag(settings.out, settings.bag)
    check_output(settings.out, "web page")

    from swarm.bags.recording import Recording
    from swarm.bags.report import write_report

    recording = Recording(settings.bag)
    write_report(recording, settings.out)
    if recording.warning:
        print(f"swarm: {recording.warning}", file=sys.stderr)
    print(f"saved {settings.out}")
    return 0
