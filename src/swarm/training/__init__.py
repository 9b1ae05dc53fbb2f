"""Rollouts, evaluation and the training methods."""
