"""served.py PORT: prints the certificate that localhost serves there, as PEM."""

import socket
import ssl
import sys

# A worker that cannot reach its token never answers.
socket.setdefaulttimeout(15)
print(ssl.get_server_certificate(("localhost", int(sys.argv[1]))))
