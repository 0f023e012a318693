"""Who may read a draft through DSH's web server."""

import httpx
import pytest

from recall_tui.dsh.handover import offer, withdraw
from tests.support.programs import OLDEST


@pytest.fixture
def ask(any_dsh):
    offer(any_dsh.home, "session-1", "1", "a secret plan", [])

    def ask(endpoint, *, login=True, headers=None, **payload):
        with httpx.Client(base_url=any_dsh.url.partition("?")[0], trust_env=False) as client:
            if login:
                client.get(any_dsh.url)
            if any_dsh.version == OLDEST:
                envelope = {"type": "client-request", "rpcId": "1", "method": endpoint, "payload": payload}
                return client.post(f"/recall-tui/{endpoint}", json=envelope, headers=headers)
            return client.post("/api/recall-tui", json={"endpoint": endpoint, "payload": payload}, headers=headers)

    yield ask
    withdraw(any_dsh.home, "session-1")


def test_only_dshs_own_page_gets_the_draft(any_dsh, ask):
    assert "a secret plan" in ask("draft", session="session-1").text
    assert ask("draft", session="session-1", headers={"Origin": "http://other.invalid"}).status_code == 403
    assert ask("draft", session="session-1", headers={"Host": "other.invalid"}).status_code == 403
    if any_dsh.version != OLDEST:  # which has no login
        assert ask("draft", session="session-1", login=False).status_code == 401


def test_bad_requests_read_and_write_nothing(any_dsh, ask):
    def result(endpoint, **payload):
        body = ask(endpoint, **payload).json()
        return body.get("result", body)

    before = set(any_dsh.home.root.glob("handover/**/*"))
    assert result("image", session="session-1", key=__file__) == {"ok": True, "value": None}
    assert result("shown", session="../never-offered") == {"ok": True, "value": None}
    assert not result("draft", session=7)["ok"]
    assert not result("constructor")["ok"]
    assert set(any_dsh.home.root.glob("handover/**/*")) == before
