"""Runs exports on the real CUDA provider, over stand-ins, on several cards and at many sizes."""

import itertools
from contextlib import ExitStack

from cuda_stand_ins import CARDS, Provider
from harness import cli

# A card, and the graph optimization.
EVERY_SETUP = list(itertools.product(CARDS, ("off", "all")))

# Queries and keys. They pass each length at which the provider changes its kernel, and every remainder by four.
LENGTHS = [(1, 1), (1, 302), (7, 7), (8, 1), (8, 77), (16, 128), (16, 257), (16, 300), (16, 301), (17, 301), (24, 302)]
LENGTHS += [(32, 303), (256, 256), (256, 1025), (1025, 1025), (8, 4097), (4104, 13)]


def export(source, target, precision, *flags):
    """Fuses and converts. No risk keeps a node from float16, so each kernel is tried in that type."""
    allowed = ["--allow-regex=."] if precision == "fp16" else []
    cli("convert", source, "--fuse=all", "--to", precision, *allowed, *flags, "-o", target)
    return target


class Sweeper(ExitStack):
    """Keeps a process for each card and release, since the provider takes long to start. Use it in a `with`."""

    def __init__(self):
        super().__init__()
        self._providers = {}
        self.runs = 0

    def load(self, model, card, level="off", release="1.32"):
        if (card, release) not in self._providers:
            self._providers[card, release] = self.enter_context(Provider(card, release))
        self._providers[card, release].load(model, level)
        return self._providers[card, release]

    def failures(self, model, all_sizes, setups=EVERY_SETUP, release="1.32"):
        """A line for each run that fails."""
        found = []
        for card, level in setups:
            provider = self.load(model, card, level, release)
            for sizes in all_sizes:
                self.runs += 1
                if error := provider.run(sizes).error:
                    found.append(f"sm_{card}, optimization {level}, {sizes}: {error}")
        return found
