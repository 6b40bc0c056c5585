---
# Real Pebble, httpd and nginx. The tests start the CA, since the hosts' variables need its port.
scenario:
  test_sequence: [create, converge, verify, destroy]
