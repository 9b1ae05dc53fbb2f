"""The batched world: dynamics, tasks, links and scenarios. It needs neither torch nor ROS."""
