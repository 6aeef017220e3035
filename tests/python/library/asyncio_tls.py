import asyncio
import ssl

# More than one TLS record holds.
MESSAGE = b"hello" * 10_000


async def shout(reader, writer):
    writer.write((await reader.readline()).upper())
    await writer.drain()
    writer.close()


async def ask(port, host):
    trusting = ssl.create_default_context(cafile="localhost.pem")
    try:
        reader, writer = await asyncio.open_connection("127.0.0.1", port, ssl=trusting, server_hostname=host)
    except ssl.SSLCertVerificationError:
        return "refused"
    version = writer.get_extra_info("ssl_object").version()
    writer.write(MESSAGE + b"\n")
    answer = await reader.read()
    writer.close()
    await writer.wait_closed()
    return version, answer == MESSAGE.upper() + b"\n"


async def main():
    identity = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    identity.load_cert_chain("localhost.pem")
    async with await asyncio.start_server(shout, "127.0.0.1", 0, ssl=identity) as server:
        port = server.sockets[0].getsockname()[1]
        print(await asyncio.gather(ask(port, "localhost"), ask(port, "other.example"), ask(port, "localhost")))


asyncio.run(main())
