---
sources:
  - plugin_utils/_findings/pins.py
tests: [test_guessable_pins.py]
