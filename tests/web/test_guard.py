import socket
import urllib.error
import urllib.request

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rigd.errors import RigdError
from tests.handmade import at
from tests.web.serving import Server

LABEL = {"window": "a", "number": 0, "particle_id": 1, "seen_us": at(10)}
LABEL |= {"was": None, "label": "graupel", "queue": "random"}
STRETCH = {"since": "2027-01-17T12:00", "until": "2027-01-17T12:01", "reason": "cleaning"}
PASSWORD = "schnee für alle"
reusing_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def shared(client_of, snowfall, tmp_path):
    """The page as it is set up for a network. No socket is opened."""
    (file := tmp_path / "password").write_text(f"\ufeff{PASSWORD}\r\n", encoding="utf-8")
    web = {"host": "0.0.0.0", "password_file": file, "names": ["Roof.example"]}
    return client_of(snowfall.path, web=web)


def test_only_local_names_are_answered_on_any_port(client):
    for host in ("localhost", "localhost:9999", "127.0.0.1:1234", "[::1]:8080", "LOCALHOST"):
        assert client.get("/metrics", headers={"Host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "192.0.2.1", "a@localhost", "[", ""):
        for path in ("/metrics", "/static/rigd.css"):
            assert client.get(path, headers={"Host": host}).status_code == 400


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://localhost:9000", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://localhost:8080"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_writes_through_a_tunnel_must_come_from_the_page(client, snowfall, headers, status):
    headers = {"Host": "localhost:9000", **headers}
    assert client.post("/review/label", json=LABEL, headers=headers).status_code == status
    assert len(snowfall.reviews) == (status == 200)


def test_a_form_cannot_write(client):
    writes = [rule for rule in client.application.url_map.iter_rules() if "POST" in rule.methods]
    assert {client.post(rule.rule, data=LABEL).status_code for rule in writes} == {415}


def test_everything_needs_the_password(shared):
    for path in ("/", "/metrics", "/static/rigd.css", "/export/series.csv", "/nowhere"):
        for auth in (None, ("me", ""), ("me", PASSWORD[:-1]), (PASSWORD, "x")):
            response = shared.get(path, auth=auth)
            assert response.status_code == 401
            assert response.www_authenticate.type == "basic"
    assert shared.post("/review/label", json=LABEL).status_code == 401
    assert shared.get("/metrics", headers={"Authorization": "Bearer x"}).status_code == 401


def test_on_a_network_it_answers_to_addresses_and_its_own_names(shared):
    def status(host):
        return shared.get("/metrics", auth=("", PASSWORD), headers={"Host": host}).status_code

    assert {status(host) for host in ("192.0.2.1:8080", "roof.example", "localhost")} == {200}
    assert status("other.example") == 400


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1", "roof.example", "0"])
def test_other_addresses_need_a_password(client_of, tmp_path, host):
    with pytest.raises(RigdError, match="needs a password"):
        client_of(tmp_path / "rigd.db", web={"host": host})


@pytest.mark.parametrize(
    "content", [b"", b"short\n", b"two lines\nof text", b"x" * 5000, PASSWORD.encode("utf-16")]
)
def test_an_unfit_password_file_is_refused(client_of, tmp_path, content):
    (file := tmp_path / "password").write_bytes(content)
    with pytest.raises(RigdError, match=str(file)):
        client_of(tmp_path / "rigd.db", web={"password_file": file})


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("/review?queue=all", None, 400, "queue"),
        ("/review/crops?count=201", None, 400, "count"),
        ("/event?since=2027-02-01", None, 404, "no event"),
        ("/events?page=-1", None, 400, "page"),
        ("/events?last_day=soon", None, 400, "is not a time"),
        ("/review/particle/999", None, 404, "no crop"),
        ("/now/later", None, 404, "no such part"),
        ("/report.png?since=noon", None, 400, "is not a time"),
        ("/report.png?since=9999-12-31", None, 404, "no frames"),
        ("/export/series.csv?since=2027-02-01&until=2027-01-01", None, 400, "earlier one first"),
        ("/export/series.nc?start=2027-02-01", None, 400, "unknown parameter"),
        ("/review/label", LABEL | {"label": "hail"}, 400, "label"),
        ("/review/label", LABEL | {"particle_id": 2**63}, 400, "particle_id"),
        ("/review/label", LABEL | {"particle_id": 999}, 404, "no particle 999"),
        ("/review/label", LABEL | {"label": "x" * 5000}, 413, "limit"),
        ("/review/label", LABEL | {"seen_us": 1}, 404, "no particle 1 of that time"),
        ("/events/exclude", STRETCH | {"reason": " "}, 400, "give a reason"),
        ("/events/exclude", STRETCH | {"until": "2027-01-01"}, 400, "earlier one first"),
        ("/events/restore", {"id": 2**70}, 400, "no exclusion"),
        ("/models/put-back", {"id": "none"}, 400, "no earlier model"),
    ],
)
def test_a_bad_request_is_told_why(client, snowfall, path, body, status, reason):
    response = client.get(path) if body is None else client.post(path, json=body)
    assert (response.status_code, reason in response.text) == (status, True), response.text
    assert not snowfall.reviews


@reusing_fixtures
@given(
    st.sampled_from(
        ["/events", "/event", "/review/crops", "/export/particles.csv", "/export/series.csv"]
    ),
    st.dictionaries(
        st.sampled_from(["since", "until", "last_day", "page", "queue", "count"]),
        st.text() | st.integers().map(str) | st.datetimes().map(str),
        max_size=2,
    ),
)
def test_no_parameter_breaks_it(client, path, query):
    assert client.get(path, query_string=query, buffered=True).status_code < 500


@reusing_fixtures
@given(st.sampled_from(["review/label", "events/exclude"]), st.binary() | st.just(b"[" * 4000))
def test_no_body_breaks_it(client, path, body):
    response = client.post(f"/{path}", data=body, content_type="application/json")
    assert response.status_code == 400


def test_the_command_refuses_mistakes_in_one_line(rigd, snowfall, tmp_path):
    assert "no database" in rigd.refusal("web", "--db", tmp_path / "typo.db")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "already in use" in rigd.refusal("web", "--db", snowfall.path, "--port", port)


def test_the_server_is_on_loopback_bounds_requests_and_stops_when_told(snowfall):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with Server("--db", snowfall.path) as server:
        assert server.url.startswith("http://127.0.0.1:")
        for headers, status in (({"Content-Length": "5000"}, 413), ({"Cookie": "x" * 33_000}, 431)):
            with pytest.raises(urllib.error.HTTPError) as refusal:
                direct.open(urllib.request.Request(server.url, headers=headers), timeout=30)
            with refusal.value:
                assert refusal.value.status == status
        server.process.terminate()
        assert server.process.wait(10) == 0
