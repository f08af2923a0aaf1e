import shutil

import pytest


@pytest.fixture(scope="session")
def replayed(rigd, sim_frames, tmp_path_factory):
    rigd("replay", sim_frames, "--db", path := tmp_path_factory.mktemp("replayed") / "rigd.db")
    return path


@pytest.fixture
def db(replayed, tmp_path):
    return shutil.copyfile(replayed, tmp_path / "rigd.db")
