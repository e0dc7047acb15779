import socket

import pytest

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.address import Address
from rubricator.plugins.net.sockets import bound_address, listen, listen_for_workers


def test_second_daemon_cannot_join_a_port_that_workers_share():
    [[first], [second]] = listen_for_workers(Address("127.0.0.1", 0), 2)
    with first, second:
        assert bound_address(first) == bound_address(second)
        with pytest.raises(RubricatorError, match="already in use"):
            listen_for_workers(bound_address(first), 2)


def test_accepted_connections_are_ones_that_asyncio_sends_on_without_delay():
    [listener] = listen(Address("127.0.0.1", 0))
    with listener, socket.create_connection(listener.getsockname(), 5):
        listener.settimeout(5)
        with listener.accept()[0] as accepted:
            assert accepted.proto == socket.IPPROTO_TCP


def test_unix_socket_is_taken_over_only_once_its_daemon_has_ended(tmp_path):
    address = Address(path=str(tmp_path / "s"))
    with listen(address)[0], pytest.raises(RubricatorError, match="already in use"):
        listen(address)
    with listen(address)[0], socket.socket(socket.AF_UNIX) as client:
        client.connect(address.path)
        assert client.getpeername() == address.path


def test_file_in_a_sockets_place_is_left_alone(tmp_path):
    (tmp_path / "s").write_text("precious")
    with pytest.raises(RubricatorError, match="cannot listen"):
        listen(Address(path=str(tmp_path / "s")))
    assert (tmp_path / "s").read_text() == "precious"
