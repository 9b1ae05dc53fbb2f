from glob import glob

from setuptools import find_packages, setup

ROS_BUILDS = [
    "ros-rclpy[fastrtps]==9.1.2",
    "ros-diagnostic-msgs",
    "ros-geometry-msgs",
    "ros-nav-msgs",
    "ros-sensor-msgs",
    "ros-std-msgs",
    "ros-visualization-msgs",
]

setup(
    name="swarm",
    version="0.1.0",
    description="Learned, decentralized robot teams on ROS 2.",
    license="Apache-2.0",
    # Not in pyproject.toml, where colcon cannot read it.
    python_requires=">=3.10",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"swarm": ["py.typed", "bags/page/*", "ros/simulation/gazebo/*.sdf"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/swarm"]),
        ("share/swarm", ["package.xml"]),
        ("share/swarm/launch", glob("launch/*.py")),
        ("share/swarm/config", glob("config/*.*")),
        ("share/swarm/config/train", glob("config/train/*.yaml")),
        ("share/swarm/models", glob("models/*.safetensors")),
        # Both pip and colcon put these where launch looks for executables.
        ("lib/swarm", glob("scripts/*")),
    ],
    install_requires=[
        "jinja2>=3",
        "mcap>=1.2.2",
        "numpy>=1.24",
        # The setuptools that torch brings crashes colcon with Ubuntu 22.04's own.
        "packaging>=24",
        "pillow>=10.1",
        "pydantic>=2.9,<3",
        "rosbags>=0.10.4",
        "ruamel.yaml>=0.18",
        "safetensors>=0.4",
        "scipy>=1.10",
        "tensorboard>=2.14",
        "torch>=2.9,<3",
        "tqdm>=4.60",
    ],
    extras_require={
        # Third-party builds of ROS 2, for a machine without it. Never mix them with an install.
        "ros": ROS_BUILDS,
        "pettingzoo": ["pettingzoo>=1.24"],
        "pistonball": ["pettingzoo[butterfly]>=1.24"],
        # The launch_testing plugins of Jazzy work with no later pytest.
        "test": ["hypothesis", "playwright", "setuptools>=70.1", "pytest>=7,<8.4"],
        "dev": ["matplotlib", "mypy", "ruff", "types-tqdm"],
    },
    entry_points={"console_scripts": ["swarm = swarm.cli.main:entry_point"]},
    zip_safe=False,
)
