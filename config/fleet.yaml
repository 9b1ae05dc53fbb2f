# Three TurtleBots, for robot.launch.py and `swarm robot`: config:=FILE id:=K, or --config FILE --id K.
/**:
  ros__parameters:
    task: coverage
    base: tb3_{id}        # the namespace of each base's topics
    wait_for: 2           # the number of other robots
    robot_radius: 0.13    # from the middle of the axle to the furthest part
    max_speed: 0.2
/**/robot_2:
  ros__parameters:
    robot_radius: 0.28    # a larger one
