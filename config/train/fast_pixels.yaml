# Pistonball from its own pixels. Rollouts are small, as each step holds 20 stacks of pictures.
n: [20]
evaluate_every: 50
evaluation_episodes: 5
ppo:
  steps: 200000
  learning_rate: 3.0e-4
  teams: 2
  horizon: 64
  epochs: 2
  minibatches: 8
  discount: 0.95
  gae_lambda: 0.8
  reward_scale: 0.05
