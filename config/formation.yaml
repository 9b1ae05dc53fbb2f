# The defaults of formation.launch.py and of `swarm run formation`.
# Copy this file, add any launch argument to it, and pass it as config:=FILE or --config FILE.
/**:
  ros__parameters:
    n: 6
    policy: relay
    radius: 1.0
    hops: 3
    dropout: 0.0
    episodes: 3
    rate: 10.0
    transport: radio
