import pytest

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.state import make_state


def test_state_is_private_whether_new_or_found(tmp_path):
    (tmp_path / "found").mkdir(0o755)
    for name in ("new/deep", "found"):
        assert make_state(tmp_path / name).stat().st_mode & 0o777 == 0o700


def test_folder_shared_by_all_users_is_refused_and_left_open(tmp_path):
    tmp_path.chmod(0o1777)
    with pytest.raises(RubricatorError, match="of its own"):
        make_state(tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o777
