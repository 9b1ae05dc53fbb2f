# For `ros2 bag record --qos-profile-overrides-path`. A whole team shares these two topics, and
# sends in bursts that the recorder's usual queue of ten cannot hold.
/swarm/frames: {history: keep_last, depth: 4000, reliability: reliable, durability: transient_local}
/swarm/receipts: {history: keep_last, depth: 4000, reliability: reliable, durability: transient_local}
