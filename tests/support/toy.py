"""A trainer of two stages that uses all that the loop offers, at almost no cost."""

import torch
from torch import nn

from hifibench.training.learner import Learner
from hifibench.training.recipe import Recipe
from hifibench.training.trainer import Trainer
from hifibench.weights.checkpoints import Header


class Toy(Recipe):
    role = "detector"

    rate: float = 0.01
    poisoned: int | None = None  # the step whose batch is NaN

    def prepare(self, data, cache, device):
        return ToyTrainer(self, data.read_text())


class ToyTrainer(Trainer):
    stages = ("first", "second")
    interrupted = None  # the stage and step of a Ctrl-C

    def __init__(self, recipe, data):
        self.recipe, self.fingerprint, self.learners = recipe, data, {}
        for stage in self.stages:
            layers = nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3), nn.Dropout(0.1), nn.Tanh()
            net = nn.Sequential(*layers).to(memory_format=torch.channels_last)
            optimiser = torch.optim.Adam(net.parameters(), recipe.rate, fused=True)
            self.learners[stage] = Learner(net, optimiser, ema=0.9, clip=5)

    def batch(self, step):
        images = torch.from_numpy(step.random.random((step.batch_size, 3, 4, 4))).float()
        return images * torch.nan if step.number == self.recipe.poisoned else images

    def learn(self, batch, step):
        if (step.stage, step.number) == self.interrupted:
            raise KeyboardInterrupt
        learner, inputs = self.learners[step.stage], batch.requires_grad_()
        with step.autocast():
            earlier = self.learners["first"].average if step.stage == "second" else nn.Identity()
            outputs = learner.module(earlier(inputs))
        terms = {"fit": (outputs - batch.detach()).square().mean()}
        if step.every(3):
            (slope,) = torch.autograd.grad(outputs.sum(), inputs, create_graph=True)
            terms["slope"] = 0.01 * slope.square().mean()
        step.optimise(learner, terms)
        return terms

    def samples(self, step):
        return [self.batch(step), torch.ones(step.batch_size, 1, 2, 2)]

    def export(self, stage):
        header = Header(role="detector", kind="toy", settings={"stage": stage})
        return header, self.learners[stage].average.state_dict()
