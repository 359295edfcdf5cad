# actionlint reads an action only through a workflow that uses it.
on: pull_request
jobs:
  crds:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with: {paths: examples/fixed.yaml, base: main, flags: --render, crds: examples/backups, suites: examples/backups, test-flags: --coverage, program: crdgate}
