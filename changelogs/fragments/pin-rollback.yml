---
bugfixes:
  - >-
    rotate_pin - an error of the file system while the PINs are being set now puts the earlier PINs back. The token
    could keep a new PIN, and its services were then started with the earlier one and stayed down.
