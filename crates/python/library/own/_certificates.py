"""Describes a certificate as `getpeercert` does. Nothing here decides whether it is trusted."""

import socket
import time

NAMES = {
    "550403": "commonName",
    "550405": "serialNumber",
    "550406": "countryName",
    "550407": "localityName",
    "550408": "stateOrProvinceName",
    "55040a": "organizationName",
    "55040b": "organizationalUnitName",
    "2a864886f70d010901": "emailAddress",
    "0992268993f22c640119": "domainComponent",
}
_OTHER_NAMES = "551d11"
_KINDS_OF_NAME = {0x81: "email", 0x82: "DNS", 0x86: "URI", 0x87: "IP Address"}
_VERSION, _EXTENSIONS, _WIDE_TEXT = 0xA0, 0xA3, 0x1E


def parts(data: bytes) -> list[tuple[int, bytes, bytes]]:
    """The tag, the contents and the whole of each value in some DER."""
    found, start = [], 0
    while start + 1 < len(data):
        length, inside = data[start + 1], start + 2
        if length > 0x7F:
            length, inside = int.from_bytes(data[inside : inside + length - 0x80]), inside + length - 0x80
        found.append((data[start], data[inside : inside + length], data[start : inside + length]))
        start = inside + length
    return found


def _contents(data: bytes) -> list[bytes]:
    return [contents for _, contents, _ in parts(data)]


def _attribute(data: bytes) -> tuple[str, str]:
    (_, kind, _), (tag, text, _) = parts(data)
    return NAMES.get(kind.hex(), kind.hex()), text.decode("utf-16-be" if tag == _WIDE_TEXT else "utf-8", "replace")


def _name(data: bytes) -> tuple[tuple[tuple[str, str], ...], ...]:
    return tuple(tuple(map(_attribute, _contents(group))) for group in _contents(data))


def _moment(data: bytes) -> str:
    text = data.decode()
    century = "" if len(text) > 13 else "20" if text < "50" else "19"
    moment = time.strptime(century + text, "%Y%m%d%H%M%SZ")
    return f"{time.asctime(moment)[4:]} GMT"


def _other_name(tag: int, data: bytes) -> tuple[str, str]:
    if _KINDS_OF_NAME[tag] != "IP Address":
        return _KINDS_OF_NAME[tag], data.decode("ascii", "replace")
    return "IP Address", socket.inet_ntoa(data) if len(data) == 4 else ":".join(
        f"{int.from_bytes(data[at : at + 2]):X}" for at in range(0, len(data), 2)
    )


def describe(certificate: bytes) -> dict[str, object]:
    fields = parts(_contents(_contents(certificate)[0])[0])
    version = fields.pop(0)[1][-1] + 1 if fields[0][0] == _VERSION else 1
    serial, _, issuer, dates, subject = (contents for _, contents, _ in fields[:5])
    start, end = map(_moment, _contents(dates))
    facts: dict[str, object] = {
        "subject": _name(subject),
        "issuer": _name(issuer),
        "version": version,
        "serialNumber": (serial.lstrip(b"\0") or b"\0").hex().upper(),
        "notBefore": start,
        "notAfter": end,
    }
    for extension in _contents(_contents(fields[-1][1])[0]) if fields[-1][0] == _EXTENSIONS else []:
        kind, *_, value = _contents(extension)
        if kind.hex() == _OTHER_NAMES:
            names = parts(_contents(value)[0])
            facts["subjectAltName"] = tuple(_other_name(tag, name) for tag, name, _ in names if tag in _KINDS_OF_NAME)
    return facts
