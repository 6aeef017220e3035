import ssl


def talk(identity, trusted, host):
    server_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server_context.load_cert_chain(identity)
    client_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client_context.load_verify_locations(trusted)
    for context in server_context, client_context:
        context.set_alpn_protocols(["http/1.1"])
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = client_context.wrap_bio(down, up, server_hostname=host)
    server = server_context.wrap_bio(up, down, server_side=True)
    for side in [client, server] * 3:
        try:
            side.do_handshake()
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLCertVerificationError:
            return "refused"
    client.write(b"x" * 40000)
    received = b""
    while len(received) < 40000:
        received += server.read(50000)
    facts = client.getpeercert()
    return len(received), client.version(), client.selected_alpn_protocol(), facts["subjectAltName"], facts["notBefore"]


print(talk("localhost.pem", "localhost.pem", "localhost"))
print(talk("localhost.pem", "localhost.pem", "other.example"))
print(talk("expired.pem", "expired.pem", "localhost"))
print(talk("expired.pem", "localhost.pem", "localhost"))
