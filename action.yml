name: crdgate
description: Checks CustomResourceDefinitions, runs their tests, and reports what a change does to their users.
inputs:
  paths:
    description: The files and folders that hold the CRDs and their samples, one a line.
    default: config/crd
  base:
    description: The git revision to compare with. With none, the CRDs are only checked.
    default: ${{ github.event.pull_request.base.sha }}
  released:
    description: The tag of the last release. A change that breaks nothing of it is no error.
    default: ""
  flags:
    description: Further flags for both check and diff, such as --render, one a line. test gets --exclude, --policy and --kube-version too.
    default: ""
  crds:
    description: Files and folders with other projects' CRDs, one a line. check holds the resources in paths to them.
    default: ""
  suites:
    description: The files and folders that hold suites for crdgate test, one a line. By default, any that are in paths.
    default: ""
  test-flags:
    description: Further flags for test, such as --kube-version=1.32, one a line.
    default: ""
  program:
    description: The crdgate to run. By default it is built from this action's own source, which takes minutes.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/github-action"'
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_RELEASED: ${{ inputs.released }}
        INPUT_FLAGS: ${{ inputs.flags }}
        INPUT_CRDS: ${{ inputs.crds }}
        INPUT_SUITES: ${{ inputs.suites }}
        INPUT_TEST_FLAGS: ${{ inputs.test-flags }}
        INPUT_PROGRAM: ${{ inputs.program }}
