"""coverage.launch.py under launch_testing, with the assertions of the node tests."""

import tempfile
import unittest
from pathlib import Path

import pytest
from helpers import PATIENCE, ROOT, assert_same_as_eval

pytest.importorskip("launch_ros", reason="launch_ros is not installed: source a ROS 2 install")

import launch
import launch_testing

WORLD = {"n": "6", "episodes": "2", "dropout": "0.3", "radius": "2", "seed": "5"}


@pytest.mark.launch_test
def generate_test_description():
    folder = tempfile.TemporaryDirectory()
    arguments = {**WORLD, "rate": "0", "trace": f"{folder.name}/run: 1.npz"}
    source = launch.launch_description_sources.PythonLaunchDescriptionSource(
        str(ROOT / "launch" / "coverage.launch.py")
    )
    included = launch.actions.IncludeLaunchDescription(source, launch_arguments=arguments.items())
    return launch.LaunchDescription([included, launch_testing.actions.ReadyToTest()]), {
        "folder": folder
    }


class TestWhileRunning(unittest.TestCase):
    def test_the_last_episode_is_logged(self, proc_output):
        proc_output.assertWaitFor("episode 2: solved in", timeout=PATIENCE)


@launch_testing.post_shutdown_test()
class TestAfterShutdown(unittest.TestCase):
    def test_every_process_exits_with_0(self, proc_info):
        self.assertEqual(len(proc_info.processes()), 8)
        launch_testing.asserts.assertExitCodes(proc_info)

    def test_the_actions_are_those_of_eval(self, proc_output, folder):
        log = b"".join(event.text for event in proc_output).decode()
        flags = [word for key, value in WORLD.items() for word in (f"--{key}", value)]
        with folder:
            assert_same_as_eval(Path(folder.name, "run: 1.npz"), log, "coverage", *flags)
