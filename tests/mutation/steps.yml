---
sources:
  - plugin_utils/_calls/runner.py
  - plugin_utils/_calls/preparation.py
  - module_utils/_jobs/batch.py
tests: [test_batch.py, test_steps.py]
harmless: []
