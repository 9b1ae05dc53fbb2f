# Imitation of the central expert, then PPO on the task's reward.
architecture: {heads: 4, goal_head: true}
n: [3, 5, 6, 10]
expert_cost: squared
evaluate_every: 20
evaluation_episodes: 100
imitation: {steps: 2700000, learning_rate: 3.0e-3, worlds: 4, robots: 1024, minibatches: 25}
# A robot's own critic rates any landmark underfoot highly, taken or not. Leaning on it
# (gae_lambda below 1) teaches robots to pile onto the nearest one.
ppo:
  steps: 300000
  learning_rate: 2.0e-5
  worlds: 4
  teams: 64
  horizon: 50
  epochs: 1
  minibatches: 4
  discount: 0.9
  gae_lambda: 1.0
  reward_scale: 0.1
  entropy_weight: 0.0
  value_weight: 0.001
  imitation_weight: 0.05
  critic_warm_up: 0.2
