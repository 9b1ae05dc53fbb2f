"""`swarm train`."""

import sys
from typing import TYPE_CHECKING, Any

from swarm.config import merge
from swarm.signals import StopRequest
from swarm.training.checkpoint import plan_run
from swarm.training.settings import TrainSettings

if TYPE_CHECKING:
    from swarm.training.trainer import Progress


def run(given: dict[str, Any]) -> int:
    state = plan_run(merge(TrainSettings, given, node="trainer"))

    from tqdm import tqdm

    from swarm.training import parallel
    from swarm.training.trainer import Trainer

    trainer, leads = Trainer(state), parallel.rank() == 0
    stop = StopRequest()
    with tqdm(
        total=1.0,
        initial=trainer.progress.fraction,
        disable=not leads,
        mininterval=0.2 if sys.stderr.isatty() else 30,
        bar_format="{percentage:3.0f}%|{bar}| {elapsed}<{remaining} {desc}",
    ) as bar:

        def show(progress: "Progress") -> None:
            bar.set_description_str(progress.headline(), refresh=False)
            bar.update(progress.fraction - bar.n)

        final = trainer.run(stop, show)
        show(final)
    if leads:
        unfinished = "; go on with --resume" if final.fraction < 1 else ""
        print(f"saved {state.settings.model_path}: {final.headline()}{unfinished}")
    return stop.exit_status if final.fraction < 1 else 0
