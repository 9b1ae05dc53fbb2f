rosbag2_bagfile_information:
  version: 5
  storage_identifier: mcap
  starting_time:
    nanoseconds_since_epoch: 1798902137950194735
  duration:
    nanoseconds: 209509874
  message_count: 78
  topics_with_message_count:
  - topic_metadata:
      name: /swarm/landmarks
      type: geometry_msgs/msg/PoseArray
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        1, liveliness: 1, deadline: {sec: 9223372036, nsec: 854775807}, lifespan:
        {sec: 9223372036, nsec: 854775807}, liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}, avoid_ros_namespace_conventions: false}'
    message_count: 1
  - topic_metadata:
      name: /swarm/model
      type: std_msgs/msg/UInt8MultiArray
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        1, liveliness: 1, deadline: {sec: 9223372036, nsec: 854775807}, lifespan:
        {sec: 9223372036, nsec: 854775807}, liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}, avoid_ros_namespace_conventions: false}'
    message_count: 1
  - topic_metadata:
      name: /swarm/run
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        1, liveliness: 1, deadline: {sec: 9223372036, nsec: 854775807}, lifespan:
        {sec: 9223372036, nsec: 854775807}, liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}, avoid_ros_namespace_conventions: false}'
    message_count: 1
  - topic_metadata:
      name: /robot_0/odom
      type: nav_msgs/msg/Odometry
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        1, liveliness: 1, deadline: {sec: 9223372036, nsec: 854775807}, lifespan:
        {sec: 9223372036, nsec: 854775807}, liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}, avoid_ros_namespace_conventions: false}'
    message_count: 5
  - topic_metadata:
      name: /robot_1/odom
      type: nav_msgs/msg/Odometry
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        1, liveliness: 1, deadline: {sec: 9223372036, nsec: 854775807}, lifespan:
        {sec: 9223372036, nsec: 854775807}, liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}, avoid_ros_namespace_conventions: false}'
    message_count: 5
  - topic_metadata:
      name: /robot_2/odom
      type: nav_msgs/msg/Odometry
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        1, liveliness: 1, deadline: {sec: 9223372036, nsec: 854775807}, lifespan:
        {sec: 9223372036, nsec: 854775807}, liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}, avoid_ros_namespace_conventions: false}'
    message_count: 5
  - topic_metadata:
      name: /swarm/frames
      type: std_msgs/msg/UInt8MultiArray
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        1, liveliness: 1, deadline: {sec: 9223372036, nsec: 854775807}, lifespan:
        {sec: 9223372036, nsec: 854775807}, liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}, avoid_ros_namespace_conventions: false}'
    message_count: 45
  - topic_metadata:
      name: /swarm/receipts
      type: std_msgs/msg/String
      serialization_format: cdr
      offered_qos_profiles: '- {history: 1, depth: 100, reliability: 1, durability:
        1, liveliness: 1, deadline: {sec: 9223372036, nsec: 854775807}, lifespan:
        {sec: 9223372036, nsec: 854775807}, liveliness_lease_duration: {sec: 9223372036,
        nsec: 854775807}, avoid_ros_namespace_conventions: false}'
    message_count: 15
  compression_format: ''
  compression_mode: ''
  relative_file_paths:
  - bag_0.mcap
  files:
  - path: bag_0.mcap
    starting_time:
      nanoseconds_since_epoch: 1798902137950194735
    duration:
      nanoseconds: 209509874
    message_count: 78
