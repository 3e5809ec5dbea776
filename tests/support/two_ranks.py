"""SwapMetrics on two gloo ranks, by hand and under Lightning. It fails if a figure is not that of
one process."""

import sys

import lightning
import pytest
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment
from support.batches import batch_of, floats
from torch import distributed
from torch.utils.data import DataLoader, DistributedSampler

from hifibench import SwapMetrics

METRICS = {"smd2": "smd2", "psnr": "background_psnr"}
PEOPLE = [(0, 1), (1, 2), (2, 0)]


class Loop(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer, self.metrics = torch.nn.Linear(1, 1), SwapMetrics(METRICS)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)

    def training_step(self, batch):
        return self.layer(batch["swap"].mean()[None]).sum()

    def validation_step(self, batch):
        self.metrics.update(**batch)

    def on_validation_epoch_end(self):
        self.log_dict(self.metrics.compute())
        self.metrics.reset()


class Started(LightningEnvironment):
    creates_processes_externally = True

    def __init__(self, rank):
        super().__init__()
        self.local_rank = lambda: rank


def check(rank, folder):
    metric, batch = SwapMetrics(METRICS), batch_of(PEOPLE)
    expected = pytest.approx(floats(metric(**batch)), rel=1e-6)
    distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    padded = list(DistributedSampler(PEOPLE, shuffle=True))
    for rows in ([[0], [1, 2]][rank], [[], [0, 1, 2]][rank], padded):
        metric.reset()
        for row in rows:
            metric.update(**batch_of([PEOPLE[row]]))
        assert floats(metric.compute()) == expected
        assert metric.summary()["n_scored"].tolist() == [3, 3]

    loop = Loop()
    loader = DataLoader([{role: own[n] for role, own in batch.items()} for n in range(3)], 2)
    trainer = lightning.Trainer(
        accelerator="cpu",
        strategy="ddp",
        devices=2,
        plugins=[Started(rank)],
        precision="bf16-mixed",
        max_epochs=2,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    trainer.fit(loop, loader, loader)
    assert floats(trainer.callback_metrics) == expected
    assert set(loop.state_dict()) == {"layer.weight", "layer.bias"}
    distributed.destroy_process_group()


if __name__ == "__main__":
    method = "fork" if sys.platform == "linux" else "spawn"
    torch.multiprocessing.start_processes(check, (sys.argv[1],), 2, start_method=method)
