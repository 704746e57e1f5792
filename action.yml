name: covanalyze
description: Writes test cases, dead code and changes of behaviour to the step summary or a comment.
branding:
  icon: git-branch
  color: green

inputs:
  paths:
    description: Files or folders, one on each line.
    default: .
  criterion:
    description: statement, branch, condition, cdc, mcdc, mcc, path, basis, boundary or summary.
    default: branch
  diff:
    description: >-
      Report only what changed since this revision, such as main..., origin/main or a SHA.
      pull-request stands for the base of a pull request or a merge queue, and reports every function
      on other events. event also reports what a push changed. An empty value reports every function.
    default: pull-request
  fail-on:
    description: dead, unknown or dead,unknown. By default no finding fails the step.
    default: ""
  lang:
    description: en or ja. By default, as the configuration file says.
    default: ""
  arguments:
    description: Further arguments, one on each line, such as --timeout=20.
    default: ""
  comment:
    description: >-
      true keeps one comment on the pull request up to date. It needs the permission
      "pull-requests: write"; without that, the report is in the step summary alone.
    default: "false"
  comment-key:
    description: >-
      Uses of the Action that have the same key share a comment. By default each workflow, job, matrix
      entry and set of inputs has its own.
    default: ""
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  comment-author:
    description: The account as which a GitHub App's token writes, such as my-app[bot].
    default: github-actions[bot]

outputs:
  report:
    description: The path of the Markdown report.
    value: ${{ steps.report.outputs.report }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install covanalyze
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -P keeps Python from importing the checkout's files, which a pull request's author wrote.
      run: |
        "$PYTHON" -P -m venv "$RUNNER_TEMP/covanalyze"
        "$RUNNER_TEMP/covanalyze/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: report
      name: Write the report
      shell: bash
      # Inputs pass through the environment, so that the shell never reads them as code.
      env:
        PATHS: ${{ inputs.paths }}
        CRITERION: ${{ inputs.criterion }}
        DIFF: ${{ inputs.diff }}
        FAIL_ON: ${{ inputs.fail-on }}
        REPORT_LANG: ${{ inputs.lang }}
        ARGUMENTS: ${{ inputs.arguments }}
        COMMENT: ${{ inputs.comment }}
        COMMENT_KEY: ${{ inputs.comment-key }}
        MATRIX: ${{ toJSON(matrix) }}
      run: |
        "$RUNNER_TEMP/covanalyze/bin/python" -P -m covanalyze.cli.action report
    - name: Comment on the pull request
      # Also after a failed check, which is when the comment is most wanted.
      if: ${{ !cancelled() && steps.report.outputs.comment-key != '' }}
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        COMMENT_AUTHOR: ${{ inputs.comment-author }}
        COMMENT_KEY: ${{ steps.report.outputs.comment-key }}
        REPORT: ${{ steps.report.outputs.report }}
        REPORT_LANG: ${{ steps.report.outputs.lang }}
      run: |
        "$RUNNER_TEMP/covanalyze/bin/python" -P -m covanalyze.cli.action comment
