"""The nodes that stand in for the world: simulators, the radio and the bag player."""
