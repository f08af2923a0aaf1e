import subprocess
import sys


def test_the_commands_load_no_large_library_until_one_runs():
    """NumPy must also come after `main` has limited its threads."""
    code = "import sys, rigd.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "rigd.cli.zr" in loaded
    assert not {"numpy", "pydantic", "sqlalchemy"} & set(loaded)
