"""HTTPX and Requests. Calls on them are stubbed, and may raise these."""

from covanalyze.languages.python.library.frameworks import facts

facts.hierarchy(
    "httpx",
    {
        "Exception": "HTTPError InvalidURL",
        "HTTPError": "HTTPStatusError RequestError",
        "RequestError": "DecodingError TooManyRedirects TransportError",
        "TransportError": "NetworkError ProtocolError ProxyError TimeoutException",
        "NetworkError": "CloseError ConnectError ReadError WriteError",
        "ProtocolError": "LocalProtocolError RemoteProtocolError",
        "TimeoutException": "ConnectTimeout PoolTimeout ReadTimeout WriteTimeout",
    },
)
facts.hierarchy(
    "requests.exceptions",
    {
        "OSError": "RequestException",
        "RequestException": "ConnectionError HTTPError Timeout TooManyRedirects",
        "ConnectionError": "ConnectTimeout ProxyError SSLError",
        "Timeout": "ConnectTimeout ReadTimeout",
    },
    "requests",
)
