"""Which proxy a URL gets. Nothing is sent."""

import pytest
from yarl import URL

from connector import ConnectorError
from connector.net.proxies import proxy_for


@pytest.mark.parametrize(
    ("host", "direct"),
    [("10.2.3.4", True), ("[fd00::7]", True), ("a.inside.test", True), ("192.0.2.1", False), ("far.test", False)],
)
def test_no_proxy_takes_names_and_ranges(host, direct):
    settings = {"http": "proxy.test:3128", "no": ".inside.test, 10.0.0.0/8,fd00::/8,,not/a/range"}
    assert proxy_for(URL(f"http://{host}"), settings) == (None if direct else "http://proxy.test:3128")


def test_a_socks_proxy_is_refused_only_where_it_would_be_used():
    settings = {"all": "socks5h://me:secret@proxy.test:1080", "http": "http://proxy.test", "no": "inside.test"}
    assert proxy_for(URL("http://far.test"), settings) == "http://proxy.test"
    assert proxy_for(URL("https://inside.test"), settings) is None
    with pytest.raises(ConnectorError, match="ALL_PROXY names a SOCKS proxy") as raised:
        proxy_for(URL("https://far.test"), settings)
    assert "secret" not in raised.value.message
