"""Contexts and sessions for `ssl`, on `_tls`."""

import _socket
import _weakref
import os
from binascii import a2b_base64

import _certificates
import _tls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

# Libraries read these to learn which features they may use.
OPENSSL_VERSION = "OpenSSL 3.0.0 (compatible; rustls)"
OPENSSL_VERSION_INFO = _OPENSSL_API_VERSION = (3, 0, 0, 0, 0)
OPENSSL_VERSION_NUMBER = 0x3000_0000
HAS_SNI = HAS_ECDH = HAS_ALPN = HAS_TLSv1_2 = HAS_TLSv1_3 = HAS_NEVER_CHECK_COMMON_NAME = True
HAS_NPN = HAS_SSLv2 = HAS_SSLv3 = HAS_TLSv1 = HAS_TLSv1_1 = HAS_PSK = HAS_PHA = HAS_TLS_UNIQUE = False
_DEFAULT_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20"

CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = range(3)
PROTOCOL_SSLv23 = PROTOCOL_TLS = 2
PROTOCOL_TLSv1, PROTOCOL_TLSv1_1, PROTOCOL_TLSv1_2, PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = 3, 4, 5, 16, 17
PROTO_MINIMUM_SUPPORTED, PROTO_MAXIMUM_SUPPORTED = -2, -1
PROTO_SSLv3, PROTO_TLSv1, PROTO_TLSv1_1, PROTO_TLSv1_2, PROTO_TLSv1_3 = range(0x300, 0x305)
OP_NO_SSLv2 = OP_SINGLE_DH_USE = OP_SINGLE_ECDH_USE = VERIFY_DEFAULT = 0
OP_NO_SSLv3, OP_NO_TLSv1, OP_NO_TLSv1_2, OP_NO_TLSv1_1, OP_NO_TLSv1_3, OP_NO_RENEGOTIATION = (
    1 << bit for bit in range(25, 31)
)
OP_LEGACY_SERVER_CONNECT, OP_IGNORE_UNEXPECTED_EOF, OP_NO_TICKET, OP_NO_COMPRESSION = 4, 0x80, 1 << 14, 1 << 17
OP_ENABLE_MIDDLEBOX_COMPAT, OP_CIPHER_SERVER_PREFERENCE, OP_ALL = 1 << 20, 1 << 22, 0x8000_0050
VERIFY_CRL_CHECK_LEAF, VERIFY_CRL_CHECK_CHAIN, VERIFY_X509_STRICT = 4, 12, 0x20
VERIFY_X509_TRUSTED_FIRST, VERIFY_X509_PARTIAL_CHAIN, HOSTFLAG_NEVER_CHECK_SUBJECT = 0x8000, 0x80000, 0x20
SSL_ERROR_SSL, SSL_ERROR_WANT_READ, SSL_ERROR_WANT_WRITE, SSL_ERROR_WANT_X509_LOOKUP = range(1, 5)
SSL_ERROR_SYSCALL, SSL_ERROR_ZERO_RETURN, SSL_ERROR_WANT_CONNECT, SSL_ERROR_EOF = range(5, 9)
ALERT_DESCRIPTION_HANDSHAKE_FAILURE, ALERT_DESCRIPTION_INTERNAL_ERROR = 40, 80
ENCODING_PEM, ENCODING_DER = 1, 2

_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")
_PURPOSES = [
    (129, "serverAuth", "TLS Web Server Authentication", "1.3.6.1.5.5.7.3.1"),
    (130, "clientAuth", "TLS Web Client Authentication", "1.3.6.1.5.5.7.3.2"),
]
_REFUSALS = {
    "NotValidYet": (9, "certificate is not yet valid"),
    "Expired": (10, "certificate has expired"),
    "CaUsedAsEndEntity": (18, "self-signed certificate"),
    "UnknownIssuer": (20, "unable to get local issuer certificate"),
    "NotValidForName": (62, "Hostname mismatch, certificate is not valid for {!r}."),
}
_HEADER_SIZE = 5


class SSLError(OSError):
    library = "SSL"
    reason: str | None = None

    def __str__(self) -> str:
        return self.strerror or super().__str__()


class SSLCertVerificationError(SSLError, ValueError):
    verify_code: int
    verify_message: str


class SSLZeroReturnError(SSLError): ...


class SSLWantReadError(SSLError): ...


class SSLWantWriteError(SSLError): ...


class SSLSyscallError(SSLError): ...


class SSLEOFError(SSLError): ...


class SSLSession:
    """Sessions are not resumed, so there is never one of these."""


for _class in (SSLError, *SSLError.__subclasses__()):
    _class.__module__ = "ssl"


def _refuse(failure: Exception, host: str | None = None) -> NoReturn:
    kind, message = failure.args
    if not kind.startswith("InvalidCertificate"):
        raise SSLError(SSL_ERROR_SSL, f"[SSL] {message}") from None
    code, words = next((known for name, known in _REFUSALS.items() if name in kind), (1, "{1}"))
    words = words.format(host, message)
    error = SSLCertVerificationError(
        SSL_ERROR_SSL, f"[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: {words}"
    )
    error.reason, error.verify_code, error.verify_message = "CERTIFICATE_VERIFY_FAILED", code, words
    raise error from None


def txt2obj(txt: str | int, name: bool = False) -> tuple[int, str, str, str]:
    for purpose in _PURPOSES:
        if txt in (purpose if name else purpose[3:]):
            return purpose
    raise ValueError(f"unknown object {txt!r}")


def nid2obj(nid: int) -> tuple[int, str, str, str]:
    return txt2obj(nid, True)


RAND_bytes = os.urandom


def RAND_status() -> bool:
    return True


def RAND_add(seed: object, entropy: float) -> None:
    """Random bytes come from the system, which needs no seed."""


def get_default_verify_paths() -> tuple[str, str, str, str]:
    return "SSL_CERT_FILE", next(filter(os.path.exists, _BUNDLES), _BUNDLES[-1]), "SSL_CERT_DIR", "/etc/ssl/certs"


def _read(path: Any) -> bytes:
    with open(os.fspath(path), "rb") as file:
        return file.read()


def _certificates_in(pem: bytes) -> list[bytes]:
    return [a2b_base64(block.partition(b"-----")[0]) for block in pem.split(b"-----BEGIN CERTIFICATE-----")[1:]]


class Certificate:
    def __init__(self, der: bytes) -> None:
        self._der = der

    def public_bytes(self, format: int = ENCODING_PEM) -> Any:
        from ssl import DER_cert_to_PEM_cert

        return self._der if format == ENCODING_DER else DER_cert_to_PEM_cert(self._der)

    def get_info(self) -> Any:
        return _certificates.describe(self._der)


class MemoryBIO:
    def __init__(self) -> None:
        self._bytes, self._has_ended = bytearray(), False

    @property
    def pending(self) -> int:
        return len(self._bytes)

    @property
    def eof(self) -> bool:
        return self._has_ended and not self._bytes

    def read(self, size: int = -1, /) -> bytes:
        taken = bytes(self._bytes if size < 0 else self._bytes[:size])
        del self._bytes[: len(taken)]
        return taken

    def write(self, data: Any, /) -> int:
        if self._has_ended:
            raise SSLError("cannot write() after write_eof()")
        self._bytes += (view := memoryview(data))
        return view.nbytes

    def write_eof(self) -> None:
        self._has_ended = True


class _SSLContext:
    protocol: int
    _mode: int
    _checks_host: bool
    _trusted: dict[bytes, None]
    _identity: bytes | None = None
    _protocols: tuple[bytes, ...] = ()
    _values: dict[str, Any]
    post_handshake_auth = False
    keylog_filename = sni_callback = None
    num_tickets = security_level = 2

    def __new__(cls, protocol: int, /) -> Any:
        if protocol not in (PROTOCOL_TLS, PROTOCOL_TLSv1_2, PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER):
            raise ValueError(f"invalid or unsupported protocol version {protocol}")
        self = super().__new__(cls)
        self._checks_host, self._trusted = protocol == PROTOCOL_TLS_CLIENT, {}
        self._mode = CERT_REQUIRED if self._checks_host else CERT_NONE
        self._values = {
            "protocol": protocol,
            "options": OP_ALL | OP_NO_SSLv3 | OP_NO_COMPRESSION,
            "minimum_version": PROTO_TLSv1_2,
            "maximum_version": PROTO_TLSv1_2 if protocol == PROTOCOL_TLSv1_2 else PROTO_MAXIMUM_SUPPORTED,
            "verify_flags": VERIFY_X509_TRUSTED_FIRST,
            "_host_flags": HOSTFLAG_NEVER_CHECK_SUBJECT,
        }
        return self

    @property
    def check_hostname(self) -> bool:
        return self._checks_host

    @check_hostname.setter
    def check_hostname(self, checks: bool) -> None:
        self._checks_host, self._mode = bool(checks), self._mode or (CERT_REQUIRED if checks else CERT_NONE)

    @property
    def verify_mode(self) -> int:
        return self._mode

    @verify_mode.setter
    def verify_mode(self, mode: int) -> None:
        if mode not in (CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED):
            raise ValueError("invalid value for verify_mode")
        if mode == CERT_NONE and self._checks_host:
            raise ValueError("Cannot set verify_mode to CERT_NONE when check_hostname is enabled.")
        self._mode = mode

    def load_cert_chain(self, certfile: Any, keyfile: Any = None, password: object = None) -> None:
        pem = b"\n".join(_read(path) for path in (certfile, keyfile) if path is not None)
        if b"ENCRYPTED" in pem:
            raise SSLError(SSL_ERROR_SSL, "[SSL] Creole cannot read an encrypted key")
        try:
            _tls.check_identity(pem)
        except _tls.Failure as failure:
            _refuse(failure)
        self._identity = pem

    def load_verify_locations(self, cafile: Any = None, capath: Any = None, cadata: Any = None) -> None:
        if cafile is None and capath is None and cadata is None:
            raise TypeError("cafile, capath and cadata cannot be all omitted")
        found = [] if cafile is None else _certificates_in(_read(cafile))
        if isinstance(cadata, str):
            found += _certificates_in(cadata.encode("ascii"))
        elif cadata is not None:
            found += [whole for _, _, whole in _certificates.parts(bytes(cadata))]
        if not found and capath is None:
            raise SSLError(SSL_ERROR_SSL, "[X509: NO_CERTIFICATE_OR_CRL_FOUND] no certificate or crl found")
        for entry in os.scandir(capath) if capath is not None and os.path.isdir(capath) else []:
            # Only the files that are named after their hashes count.
            if entry.name.rpartition(".")[2].isdigit() and entry.is_file():
                found += _certificates_in(_read(entry))
        self._trusted.update(dict.fromkeys(found))

    def set_default_verify_paths(self) -> None:
        file_variable, file, folder_variable, _ = get_default_verify_paths()
        if os.path.isfile(file := os.environ.get(file_variable, file)):
            self._trusted.update(dict.fromkeys(_certificates_in(_read(file))))
        if folder := os.environ.get(folder_variable):
            self.load_verify_locations(capath=folder)

    def get_ca_certs(self, binary_form: bool = False) -> list[Any]:
        return list(self._trusted if binary_form else map(_certificates.describe, self._trusted))

    def cert_store_stats(self) -> dict[str, int]:
        return {"x509": len(self._trusted), "crl": 0, "x509_ca": len(self._trusted)}

    def set_ciphers(self, ciphers: str, /) -> None:
        """The suites are fixed: those with forward secrecy and authenticated encryption."""

    def _set_alpn_protocols(self, packed: bytes) -> None:
        names = []
        while packed:
            names.append(bytes(packed[1 : 1 + packed[0]]))
            packed = packed[1 + packed[0] :]
        self._protocols = tuple(names)

    def _start(self, is_server: bool, host: str | None) -> Any:
        values = self._values
        if values["protocol"] == (PROTOCOL_TLS_CLIENT if is_server else PROTOCOL_TLS_SERVER):
            sides = ("server", "CLIENT") if is_server else ("client", "SERVER")
            raise SSLError("Cannot create a {} socket with a PROTOCOL_TLS_{} context".format(*sides))
        if values["verify_flags"] & VERIFY_CRL_CHECK_CHAIN or self.sni_callback is not None:
            raise NotImplementedError("Creole supports neither revocation lists nor sni_callback")
        ends = {PROTO_MINIMUM_SUPPORTED: PROTO_TLSv1_2, PROTO_MAXIMUM_SUPPORTED: PROTO_TLSv1_3}
        lowest, highest = (ends.get(values[name], values[name]) for name in ("minimum_version", "maximum_version"))
        refusals = {PROTO_TLSv1_2: OP_NO_TLSv1_2, PROTO_TLSv1_3: OP_NO_TLSv1_3}
        allowed = tuple(it for it, flag in refusals.items() if lowest <= it <= highest and not values["options"] & flag)
        trusted = tuple(self._trusted) if self._mode else None
        try:
            if is_server:
                return _tls.accept(
                    allowed, self._protocols, self._identity or b"", trusted, self._mode == CERT_REQUIRED
                )
            return _tls.connect(
                allowed, self._protocols, self._identity, trusted, host, self._checks_host and bool(host)
            )
        except _tls.Failure as failure:
            _refuse(failure)

    def _wrap_socket(
        self,
        sock: Any,
        server_side: bool,
        server_hostname: str | None = None,
        *,
        owner: object = None,
        session: None = None,
    ) -> _SSLSocket:
        # The socket owns the session, and must close as soon as it is dropped.
        reference: Any = _weakref.ref(sock)

        def receive(size: int) -> bytes | None:
            try:
                return _socket.socket.recv(reference(), size)
            except BlockingIOError:
                return None

        return _SSLSocket(
            self, server_side, server_hostname, receive, lambda data: _socket.socket.send(reference(), data)
        )

    def _wrap_bio(
        self,
        incoming: MemoryBIO,
        outgoing: MemoryBIO,
        server_side: bool,
        server_hostname: str | None = None,
        **rest: object,
    ) -> _SSLSocket:
        def receive(size: int) -> bytes | None:
            return incoming.read(size) if incoming.pending or incoming.eof else None

        return _SSLSocket(self, server_side, server_hostname, receive, outgoing.write)


def _stored(name: str) -> property:
    return property(lambda self: self._values[name], lambda self, value: self._values.update({name: value.__index__()}))


# `ssl` reaches these through the descriptors of this class.
for _name in ("protocol", "options", "minimum_version", "maximum_version", "verify_flags", "_host_flags"):
    setattr(_SSLContext, _name, _stored(_name))


class _SSLSocket:
    session, session_reused = None, False

    def __init__(self, context: _SSLContext, is_server: bool, host: str | None, receive: Any, send: Any) -> None:
        self.context, self.server_side, self.server_hostname = context, bool(is_server), host
        self._tls, self._receive, self._send = context._start(is_server, host), receive, send
        self._record, self._unsent, self._readable, self._is_closing = b"", b"", 0, False
        # How much a write took that then could not send it all, and so will be repeated.
        self._accepted: int | None = None

    def _flush(self) -> None:
        self._unsent += self._tls.outgoing()
        try:
            while self._unsent:
                sent = self._send(self._unsent)
                self._unsent = self._unsent[sent:]
        except BlockingIOError:
            raise SSLWantWriteError(SSL_ERROR_WANT_WRITE, "The operation did not complete (write)") from None

    def _take_record(self) -> None:
        """Reads no further than one record, so that the rest can still be waited for."""
        while wanted := _HEADER_SIZE + int.from_bytes(self._record[3:5]) * (len(self._record) > 4) - len(self._record):
            if self._record[:1] > b"\x18":
                break
            if (data := self._receive(wanted)) is None:
                raise SSLWantReadError(SSL_ERROR_WANT_READ, "The operation did not complete (read)")
            if not data:
                raise SSLEOFError(SSL_ERROR_EOF, "EOF occurred in violation of protocol")
            self._record += data
        record, self._record = self._record, b""
        try:
            self._readable = self._tls.receive(record)
        except _tls.Failure as failure:
            try:
                self._flush()
            finally:
                _refuse(failure, self.server_hostname)

    def do_handshake(self) -> None:
        self._flush()
        while self._tls.is_handshaking():
            self._take_record()
            self._flush()

    def read(self, size: int, buffer: Any = None, /) -> bytes | int:
        view = None if buffer is None else memoryview(buffer).cast("B")
        if view is not None:
            size = size if 0 < size < len(view) else len(view)
        elif size < 0:
            raise ValueError("size should not be negative")
        if self._tls.is_handshaking():
            self.do_handshake()
        while (data := self._tls.read(size) if size else b"") is None:
            self._take_record()
        self._readable -= len(data)
        if size and not data and self._is_closing:
            raise SSLZeroReturnError(SSL_ERROR_ZERO_RETURN, "TLS/SSL connection has been closed (EOF)")
        if view is not None:
            view[: len(data)] = data
        return data if view is None else len(data)

    def write(self, data: Any, /) -> int:
        if self._tls.is_handshaking():
            self.do_handshake()
        accepted = self._accepted = self._tls.write(data) if self._accepted is None else self._accepted
        self._flush()
        self._accepted = None
        return accepted

    def shutdown(self) -> Any:
        self._is_closing = True
        self._tls.close()
        self._flush()
        while (data := self._tls.read(1 << 14)) != b"":
            if data is None:
                self._take_record()

    def pending(self) -> int:
        return self._readable

    def getpeercert(self, binary_form: bool = False, /) -> Any:
        if self._tls.is_handshaking():
            raise ValueError("handshake not done yet")
        for certificate in self._tls.peer_chain():
            return certificate if binary_form else _certificates.describe(certificate) if self.context._mode else {}

    def get_unverified_chain(self) -> list[Certificate] | None:
        return [Certificate(it) for it in self._tls.peer_chain()] or None

    def version(self) -> str | None:
        return None if self._tls.is_handshaking() else f"TLSv1.{self._tls.version() - PROTO_TLSv1}"

    def cipher(self) -> tuple[str, str | None, int] | None:
        name = self._tls.cipher()
        return name and (name.replace("TLS13", "TLS"), self.version(), 128 if "_128_" in name else 256)

    def selected_alpn_protocol(self) -> str | None:
        return self._tls.protocol()

    def compression(self) -> None:
        return None

    shared_ciphers = compression
