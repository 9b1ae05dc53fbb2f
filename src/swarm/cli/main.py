"""The command line. It loads only what the chosen command needs, so that errors come at once."""

import argparse
import os
import re
import signal
import sys
import time
from pkgutil import resolve_name
from typing import Any, NamedTuple, NoReturn

from swarm.errors import InputError, SwarmError


class Command(NamedTuple):
    help: str
    #: The setting that is given without a flag, if there is one.
    positional: str
    run: str
    settings: tuple[str, ...]
    #: Whether the positional setting may be left out.
    is_optional: bool = False


PISTON_SETTINGS = "swarm.world.pistonball:PistonSettings"
COMMANDS = {
    "run": Command(
        "run a simulated team on ROS 2 nodes",
        "task",
        "swarm.cli.nodes:run",
        ("swarm.config:RunSettings",),
    ),
    "eval": Command(
        "score a policy, batched, without ROS",
        "task",
        "swarm.cli.evaluate:run",
        ("swarm.cli.evaluate:Extras", "swarm.config:EvalSettings", PISTON_SETTINGS),
    ),
    "train": Command(
        "train a model, without ROS",
        "task",
        "swarm.cli.train:run",
        (
            "swarm.training.settings:TrainSettings",
            "swarm.world.settings:WorldSettings",
            PISTON_SETTINGS,
        ),
    ),
    "import": Command(
        "convert a checkpoint of the thesis's authors",
        "checkpoint",
        "swarm.cli.convert:run",
        ("swarm.cli.convert:ImportSettings",),
    ),
    "robot": Command(
        "run one real robot",
        "task",
        "swarm.cli.nodes:robot",
        ("swarm.robot.settings:DeploySettings",),
    ),
    "send": Command(
        "send landmarks to real robots, from a file or from clicks in RViz",
        "file",
        "swarm.cli.operate:send",
        ("swarm.ros.operating.settings:SendSettings",),
        is_optional=True,
    ),
    "status": Command(
        "show the real robots in one live table",
        "",
        "swarm.cli.operate:status",
        ("swarm.ros.operating.settings:StatusSettings",),
    ),
    "rehearse": Command(
        "run the real robots' nodes on simulated bases",
        "task",
        "swarm.cli.nodes:rehearse",
        ("swarm.robot.settings:RehearsalSettings",),
    ),
    "replay": Command(
        "play a bag to live robot nodes, or verify it",
        "bag",
        "swarm.cli.replay:run",
        ("swarm.bags.settings:ReplaySettings",),
    ),
    "report": Command(
        "turn a bag into one HTML page",
        "bag",
        "swarm.cli.replay:report",
        ("swarm.bags.settings:ReportSettings",),
    ),
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # Otherwise a value such as -1.5,2,0 or -1e-3 is taken for a flag.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def parse(arguments: list[str]) -> tuple[Command, dict[str, Any]]:
    """The command, and just the values that the user gave, as text."""
    parser = Parser(prog="swarm", description="Learned, decentralized robot teams on ROS 2.")
    arguments, ros_arguments = _split_off_ros_arguments(arguments)
    # A fleet's parameter files may name the task.
    has_files = any(word.startswith("--config") for word in arguments) or bool(ros_arguments)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        usage = ["%(prog)s", command.positional.upper(), "[options]"]
        usage += ["[--ros-args ...]"] * (name == "robot")
        subparser = commands.add_parser(
            name,
            help=command.help,
            description=command.help,
            usage=" ".join(filter(None, usage)),
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        if name in arguments[:1]:
            may_omit = command.is_optional or (has_files and name in ("robot", "rehearse"))
            _add_options(subparser, command, may_omit)
    given = vars(parser.parse_args(arguments))
    if ros_arguments:
        given["ros_args"] = ros_arguments
    return COMMANDS[given.pop("command")], given


def _split_off_ros_arguments(arguments: list[str]) -> tuple[list[str], list[str]]:
    """As in ROS, they run from --ros-args to -- or to the end. Only `robot` takes them."""
    own: list[str] = []
    for_ros: list[str] = []
    is_inside = False
    for word in arguments:
        if arguments[0] == "robot" and (word == "--ros-args" or (is_inside and word == "--")):
            is_inside = word != "--"
        else:
            (for_ros if is_inside else own).append(word)
    return own, for_ros


def _add_options(parser: argparse.ArgumentParser, command: Command, may_omit: bool) -> None:
    from swarm.options import options

    for name, text, is_switch in options(*map(resolve_name, command.settings)):
        flag, text = "--" + name.replace("_", "-"), text.replace("%", "%%")
        if name == command.positional:
            # A node's parameter may have a default, but the command does not assume it.
            parser.add_argument(
                name,
                metavar=name.upper(),
                nargs="?" if may_omit else None,
                help=text.partition(" (default")[0],
            )
        elif is_switch:
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        else:
            parser.add_argument(flag, metavar="X", help=text)


def main(arguments: list[str] | None = None) -> int:
    try:
        command, given = parse(sys.argv[1:] if arguments is None else arguments)
        status: int = resolve_name(command.run)(given)
    except SwarmError as error:
        print(f"swarm: {error}", file=sys.stderr)
        return error.exit_status
    except OSError as error:
        print(f"swarm: {error}", file=sys.stderr)
        return SwarmError.exit_status
    return status


def entry_point() -> NoReturn:
    # Until a command has something to clean up, Ctrl-C ends it at once and without a traceback.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ["SWARM_STARTED_AT"] = str(time.time())
    # Robots and evaluations are many small sums, which thread pools only slow down.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(main())
