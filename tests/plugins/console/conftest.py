from types import SimpleNamespace

import httpx
import pytest

from harness.programs import PATIENCE
from rubricator.plugins.console.service import serving
from rubricator.plugins.judge.judge import Judge
from rubricator.plugins.judge.reloading import watching
from rubricator.plugins.net.address import Address
from rubricator.plugins.net.sockets import bound_address, listen
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.web import ConsoleOptions
from rubricator.plugins.store import Store


@pytest.fixture
def policy():
    """The file that `--policy` would name."""
    return None


@pytest.fixture
async def console(tmp_path, policy):
    """A console on a real socket. `api` sends the token; `stranger` has none."""
    sockets = listen(Address("127.0.0.1", 0))
    options = ConsoleOptions(listen=bound_address(sockets[0]), hosts=("Filter.example.org",))
    plain = {"base_url": f"http://{options.listen}", "trust_env": False, "verify": False}
    with Store.open(tmp_path / "state") as store:
        async with (
            watching(Judge.load(policy, None, store.state, guarded=True), store) as judge,
            serving(options, Runtime(judge, store, store.state), sockets),
            httpx.AsyncClient(**plain, timeout=PATIENCE) as api,
            httpx.AsyncClient(**plain, timeout=PATIENCE) as stranger,
        ):
            token = (store.state / "console-token").read_text().strip()
            api.headers["Authorization"] = f"Bearer {token}"
            yield SimpleNamespace(api=api, stranger=stranger, token=token, judge=judge, store=store)
