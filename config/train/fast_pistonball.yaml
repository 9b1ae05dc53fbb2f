# PPO from random weights. The same settings serve every policy, so that they can be compared.
n: [20]
evaluate_every: 5
evaluation_episodes: 20
ppo:
  steps: 50000
  learning_rate: 3.0e-3
  teams: 16
  horizon: 50
  epochs: 3
  minibatches: 4
  discount: 0.95
  gae_lambda: 0.8
  reward_scale: 0.05
  entropy_weight: 0.0
