"""PettingZoo's Pistonball, as a batch of episodes with links between neighbouring pistons."""

import os
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from swarm.validation import Checked, Integer, Number
from swarm.world.arrays import Array
from swarm.world.environment import Environment, Purpose
from swarm.world.settings import Hops, Radius

PISTONBALL = "pistonball"
PISTON_POLICY = "comm-attention"
PISTON_ACTIONS = 3
LOCAL_FEATURES = 9
#: Four grey frames of 64 by 64.
PIXEL_SHAPE = (4, 64, 64)
MAX_PISTONS = 64
#: With displaced views, a piston watches the place of the piston this far to its right.
DISPLACEMENT = 3


class PistonSettings(Checked):
    task: Literal["pistonball"] = "pistonball"
    n: Integer = Field(20, ge=2, le=MAX_PISTONS)
    max_steps: Integer = Field(125, ge=1, le=100_000)
    hops: Hops = 1
    neighbours: Annotated[Radius, BeforeValidator(lambda v: "inf" if v == "all" else v)] = Field(
        3, description="pistonball: how many pistons each one hears on either side, or all"
    )
    observation: Literal["local", "displaced", "pixels"] = Field(
        "local", description="pistonball: what a piston sees: local, displaced or pixels"
    )
    time_penalty: Number = Field(-0.5, le=0, description="pistonball: reward for each step")
    ball_mass: Number = Field(5.0, gt=0, le=1000, description="pistonball: the ball's mass")
    ball_friction: Number = Field(0.5, ge=0, le=10, description="pistonball: the ball's friction")
    ball_elasticity: Number = Field(0.75, ge=0, le=2, description="pistonball: the ball's bounce")
    delay: ClassVar[int] = 0

    @model_validator(mode="after")
    def _is_installed(self) -> "PistonSettings":
        if not all(map(find_spec, ("pettingzoo", "pymunk", "pygame"))):
            raise ValueError(
                "pistonball needs an extra: in the checkout, pip install '.[pistonball]'"
            )
        return self


class Pistonball(Environment):
    per_team = ("_games", "_rewards", "_returns", "_pictures")

    def __init__(
        self, settings: PistonSettings, seed: int, episodes: Iterable[int], purpose: Purpose
    ) -> None:
        super().__init__(seed, episodes, purpose, settings.max_steps)
        self.settings, teams, n = settings, len(self.episodes), settings.n
        self._games = np.empty(teams, object)
        self._games[:] = [self._new_game() for _ in range(teams)]
        self._rewards, self._returns = np.zeros((2, teams))
        self._has_pixels = settings.observation == "pixels"
        self._pictures = np.zeros((teams, n, *PIXEL_SHAPE) if self._has_pixels else teams, np.uint8)
        self.landmarks = np.zeros((teams, 0, 2))
        apart = np.abs(np.arange(n) - np.arange(n)[:, None])
        self.deliveries = np.tile(
            (apart > 0) & (apart <= settings.neighbours), (teams, settings.hops, 1, 1)
        )
        self._begin(np.arange(teams))

    def sensed(self) -> Array:
        if self._has_pixels:
            return self._pictures.reshape(*self._pictures.shape[:2], -1) / np.float32(255)
        return np.stack([self._local_state(game) for game in self._games])

    def step(self, actions: Array) -> None:
        for team, (game, moves) in enumerate(zip(self._games, actions.tolist(), strict=True)):
            for move in moves:
                game.step(move)
            self._rewards[team] = game.rewards[game.agents[0]]
            if self._has_pixels:
                self._pictures[team] = np.roll(self._pictures[team], -1, 1)
                self._pictures[team, :, -1] = self._photograph(game)
        self._returns += self._rewards
        self.steps = self.steps + 1

    def solved(self) -> Array:
        """The game ends early only when the ball reaches the left wall."""
        return np.array([game.terminate for game in self._games])

    def rewards(self) -> Array:
        return np.repeat(self._rewards[:, None], self.settings.n, 1)

    def figures(self) -> dict[str, Array]:
        return {"mean_return": self._returns}

    def _new_game(self) -> Any:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        from pettingzoo.butterfly.pistonball.pistonball import raw_env

        settings = self.settings
        physics = settings.model_dump(
            include={"time_penalty", "ball_mass", "ball_friction", "ball_elasticity"}
        )
        # With no render mode the game draws nothing, which is fast, and its pixels never change.
        drawn = "rgb_array" if settings.observation == "pixels" else None
        return raw_env(
            settings.n,
            continuous=False,
            max_cycles=settings.max_steps,
            render_mode=drawn,
            **physics,
        )

    def _begin(self, teams: Array) -> None:
        for team in teams:
            self._games[team].reset(seed=int(self._rng(team).integers(2**32)))
            if self._has_pixels:
                self._pictures[team] = self._photograph(self._games[team])[:, None]
        self._returns[teams] = 0

    def _local_state(self, game: Any) -> Array:
        """Three heights, a wall counting as 2; then the ball, or zeros while it is out of view."""
        n, width, ball = self.settings.n, game.piston_width, game.ball
        floor = game.screen_height - game.wall_width - game.piston_height + game.piston_head_height
        travel = game.n_piston_positions * game.pixels_per_position
        heights = np.array(
            [2, *(2 * (floor - p.position.y) / travel - 1 for p in game.pistonList), 2]
        )
        watched = np.arange(n) + DISPLACEMENT * (self.settings.observation == "displaced")
        offsets = ball.position.x - (game.wall_width + width * (watched + 0.5))
        reach = 1.5 * width + game.ball_radius
        state = np.empty((n, LOCAL_FEATURES))
        state[:, 0], state[:, 1], state[:, 2] = heights[:-2], heights[1:-1], heights[2:]
        rise = (floor - game.ball_radius - ball.position.y) / travel
        state[:, 3:] = (
            1,
            0,
            rise,
            ball.velocity.x / 100,
            ball.velocity.y / 100,
            ball.angular_velocity / 10,
        )
        state[:, 4] = 2 * offsets / reach
        state[:, 3:] *= (np.abs(offsets) < reach)[:, None]
        return state

    @staticmethod
    def _photograph(game: Any) -> Array:
        from PIL import Image

        views = (
            Image.fromarray(game.observe(agent)).convert("L") for agent in game.possible_agents
        )
        return np.stack(
            [np.asarray(view.resize(PIXEL_SHAPE[1:], Image.Resampling.BOX)) for view in views]
        )
