"""A task and a policy that live outside the swarm package."""
