import pytest

from duract import Runs
from duract.web.routes import MAX_BODY_BYTES

READS = ["/", "/static/main.js", "/api/inbox", "/api/runs", "/api/run", "/api/export"]
CHANGES = ["/api/decide", "/api/fork", "/api/resume", "/api/pause", "/api/cancel"]


@pytest.fixture
def waiting(start):
    start("a", ("refund", {"amount": 10}))
    before = Runs().get("a").to_dict()
    yield
    assert Runs().get("a").to_dict() == before


def test_every_route_needs_the_token(api, waiting):
    del api.headers["Authorization"]
    for headers in {}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é".encode()}:
        for path in [*READS, "/nowhere"]:
            assert (
                api.get(path, params={"id": "a", "token": ""}, headers=headers).status_code == 401
            )
        for path in CHANGES:
            assert api.post(path, json={"id": "a"}, headers=headers).status_code == 401


def test_the_cookie_opens_the_files_and_never_the_api(api, server):
    token = api.headers.pop("Authorization").split()[1]
    cookie = api.get(server.address).headers["Set-Cookie"]
    assert token not in cookie and "HttpOnly" in cookie and "SameSite=Strict" in cookie
    assert api.get("/").status_code == api.get("/static/main.js").status_code == 200
    assert api.get("/api/inbox").status_code == 401
    assert api.get("/static/%2e%2e/guard.py").status_code == 404


def test_other_hosts_and_origins_are_refused_even_with_the_token(api, waiting):
    port = api.base_url.port
    hosts = ["other.test", f"localhost.other.test:{port}", "192.0.2.1", "[", ""]
    origins = ["http://other.test", "null", f"http://127.0.0.1:{port + 1}"]
    for headers in [*({"Host": h} for h in hosts), *({"Origin": o} for o in origins)]:
        assert api.get("/api/inbox", headers=headers).status_code == 403
        assert api.post("/api/cancel", json={"id": "a"}, headers=headers).status_code == 403
    for host in f"localhost:{port}", "127.0.0.1:9000", f"[::1]:{port}":  # 9000: through a tunnel
        assert api.get("/", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


def test_nothing_changes_by_get_or_by_a_request_that_is_too_large(api, waiting):
    for path in CHANGES:
        assert api.get(path, params={"id": "a"}).status_code == 405
    body = b'{"id": "a"}'.ljust(MAX_BODY_BYTES + 1)
    assert api.post("/api/cancel", content=body).status_code == 413
    assert api.post("/api/cancel", content=iter([body])).status_code == 413  # with no length


def test_every_response_carries_the_policy(api):
    for response in *map(api.get, READS), api.get("/", headers={"Host": "other.test"}):
        policy = response.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert response.headers["X-Content-Type-Options"] == "nosniff"
