"""The baseline for tick rates: a process and a topic for each robot, everyone subscribed to
everyone, the default executor, and three lock-step hops of 1 KB. It runs no policy.
"""

import multiprocessing
import os
import time
from collections import Counter
from typing import Any

HOPS, FRAME_BYTES = 3, 1000


def robot(index: int, n: int, ticks: int, everyone: Any, seconds: Any) -> None:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from std_msgs.msg import UInt8MultiArray

    from swarm.ros.messages import bytes_message
    from swarm.ros.qos import latched

    rclpy.init()
    node, executor = (
        rclpy.create_node(f"robot_{index}", namespace="usual"),
        SingleThreadedExecutor(),
    )
    executor.add_node(node)
    arrived: Counter[int] = Counter()
    publisher = node.create_publisher(UInt8MultiArray, f"robot_{index}/frame", latched(10))
    for other in set(range(n)) - {index}:
        node.create_subscription(
            UInt8MultiArray,
            f"robot_{other}/frame",
            lambda m: arrived.update(m.data[:1]),
            latched(10),
        )
    started = 0.0
    # The first tick waits out discovery, and is not timed.
    for hop in range((ticks + 1) * HOPS):
        if hop == HOPS:
            everyone.wait()
            started = time.perf_counter()
        publisher.publish(bytes_message(bytes([hop % 256]) * FRAME_BYTES))
        while arrived[hop % 256] < n - 1:
            executor.spin_once(timeout_sec=1)
        del arrived[hop % 256]
    seconds.put(time.perf_counter() - started)
    everyone.wait()
    rclpy.shutdown()


def ticks_per_second(n: int, ticks: int) -> float:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    context = multiprocessing.get_context("spawn")
    everyone, seconds = context.Barrier(n), context.Queue()
    robots = [
        context.Process(target=robot, args=(k, n, ticks, everyone, seconds), daemon=True)
        for k in range(n)
    ]
    for process in robots:
        process.start()
    slowest = max(seconds.get(timeout=300) for _ in robots)
    for process in robots:
        process.join()
    return ticks / slowest
