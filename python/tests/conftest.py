"""Small simulated samples, with what the program makes of them."""

import functools

import pytest

import hepreco
from support import program, read_csv

SIMULATIONS = {
    "pixel": ["--events", "3", "--set", "pileup=4"],
    "its": ["--events", "2", "--set", "rofs=3", "--set", "collision=pp"],
    "ecal": ["--events", "2"],
}


class Sample:
    def __init__(self, name, folder):
        self.name, self.truth, self.output = name, folder / "sim", folder / "out"
        program("simulate", name, *SIMULATIONS[name], "-o", self.truth)
        program(name, self.truth, "--dump", "all", "-o", self.output)

    def simulated(self, table):
        return read_csv(self.truth / f"{table}.csv")

    def expected(self, stage):
        return read_csv(self.output / f"{stage}.csv")

    def chain(self, **options):
        chain = hepreco.Chain(self.name, **options)
        given = [name for name in chain.conditions if (self.truth / f"{name}.csv").exists()]
        chain.set_conditions(**{name: self.simulated(name) for name in given})
        return chain


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return functools.cache(lambda name: Sample(name, tmp_path_factory.mktemp(name)))


@pytest.fixture
def pixel(sample):
    return sample("pixel")


@pytest.fixture
def hits(pixel):
    return pixel.simulated("hits")


@pytest.fixture
def chain(pixel):
    return pixel.chain()


@pytest.fixture(scope="session")
def run(sample):
    """A chain's simulation and its results, in memory."""

    @functools.cache
    def make(name):
        data = hepreco.read(sample(name).truth)
        return data, hepreco.reconstruct(data)

    return make
