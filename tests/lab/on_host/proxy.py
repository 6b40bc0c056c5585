"""proxy.py PORT BACKEND KEY: ends TLS with KEY.key and KEY.crt, and at once calls the backend over TLS."""

import contextlib
import socket
import socketserver
import ssl
import sys

front = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
front.load_cert_chain(sys.argv[3] + ".crt", sys.argv[3] + ".key")
back = ssl.create_default_context()
back.check_hostname = False
back.verify_mode = ssl.CERT_NONE


class Handler(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with contextlib.suppress(OSError), front.wrap_socket(self.request, server_side=True):
            pass
        back.wrap_socket(socket.create_connection(("127.0.0.1", int(sys.argv[2])))).close()


socketserver.ThreadingTCPServer.allow_reuse_address = True
socketserver.ThreadingTCPServer(("", int(sys.argv[1])), Handler).serve_forever()
