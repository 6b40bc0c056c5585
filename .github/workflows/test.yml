---
name: Test

"on":
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: 17 3 * * 1
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: Python ${{ matrix.python }}
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        # requirements-dev.txt gives each Python its ansible-core, from 2.16 to the newest.
        python: ["3.10", "3.11", "3.12", "3.13"]
    env:
      TARGET: ${{ (github.event_name == 'push' || github.event_name == 'pull_request') && 'test' || 'test-all' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The emulated s390x hosts need root.
      - name: Test
        run: sudo env "PATH=$PATH" make PYTHON=python3 "$TARGET"
      - name: Soak
        if: github.event_name == 'schedule' && matrix.python == '3.13'
        run: sudo env "PATH=$PATH" make PYTHON=python3 soak
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: results-${{ matrix.python }}
          path: build/results
