import pytest

from tests.servers.matrix_adapter import Adapter


@pytest.fixture
def adapter(synapse, tmp_path):
    return Adapter(synapse, tmp_path)


@pytest.fixture
def ann(synapse):
    return synapse.user("ann")


@pytest.fixture
def bob(synapse):
    return synapse.user("bob", "Bob the Bold")
