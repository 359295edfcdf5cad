name: crdgate
description: Checks CustomResourceDefinitions, runs their tests, and reports what a change does to their users.
inputs:
  paths:
    description: The files and folders that hold the CRDs and their samples, one a line.
    default: config/crd
  base:
    description: The git revision to compare with. auto is the one before the pull request or the push. With "", nothing is compared.
    default: auto
  released:
    description: The tag of the last release. A change that breaks nothing of it is no error.
    default: ""
  flags:
    description: Further flags for both check and diff, such as --render or --kube-version 1.29, one a line. test gets --exclude, --policy and --kube-version too.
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
    description: The crdgate to run. By default, the one that was released from this Action's source. If there is none, it is built and cached.
    default: ""
runs:
  using: composite
  steps:
    - id: download
      if: inputs.program == ''
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/github-action-download"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
    - id: cache
      if: steps.download.outputs.cache-key
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.download.outputs.cache-key }}
        path: ${{ runner.temp }}/crdgate-built
    - if: steps.download.outputs.cache-key && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: make --directory "$GITHUB_ACTION_PATH" install PREFIX="$RUNNER_TEMP/crdgate-built"
    # Saved now: at the end of a job that has found a fault, nothing is.
    - if: steps.download.outputs.cache-key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.download.outputs.cache-key }}
        path: ${{ runner.temp }}/crdgate-built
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
        INPUT_PROGRAM: ${{ inputs.program || steps.download.outputs.program || format('{0}/crdgate-built/bin/crdgate', runner.temp) }}
        EVENT_BEFORE: ${{ github.event.before }}
        EVENT_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        EVENT_FORCED: ${{ github.event.forced }}
        EVENT_MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}
        EVENT_PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
