import pytest

from flightwatch.http import board as board_module
from flightwatch.http.board import Board
from tests.http.support import served


@pytest.fixture
def board(tmp_path, monkeypatch):
    monkeypatch.setattr(board_module, "DEAD_AFTER_S", 1e6)  # nothing keeps beating here
    with Board(tmp_path / "state", "test", "kestrel") as board:
        yield board


@pytest.fixture
def client(board):
    with served(board) as client:
        yield client
