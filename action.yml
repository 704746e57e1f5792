name: covanalyze
description: Writes test cases, dead code and changes of behaviour to the job's step summary.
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
      Report only what changed since this revision. In a pull request it defaults to the base;
      an empty value reports every function.
    default: ${{ github.event.pull_request.base.sha }}
  fail-on:
    description: dead, unknown or dead,unknown. By default no finding fails the step.
    default: ""
  lang:
    description: en or ja. By default, as the configuration file says.
    default: ""
  arguments:
    description: Further arguments, one on each line, such as --timeout=20.
    default: ""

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
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/covanalyze"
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
      run: |
        report="$(mktemp -d "$RUNNER_TEMP/covanalyze-XXXXXX")/report.md"
        command=("$RUNNER_TEMP/covanalyze/bin/covanalyze" "$CRITERION" -o "$report" --max-bytes 1048576)
        if [ -n "$DIFF" ]; then
          # The default checkout holds one commit only.
          if ! git cat-file -e "${DIFF%...}^{commit}" 2>/dev/null; then
            git fetch --quiet --depth=1 --end-of-options origin "$DIFF"
            DIFF="$(git rev-parse --short FETCH_HEAD)"
          fi
          command+=("--diff=$DIFF")
        fi
        [ -z "$FAIL_ON" ] || command+=("--fail-on=$FAIL_ON")
        [ -z "$REPORT_LANG" ] || command+=("--lang=$REPORT_LANG")
        while IFS= read -r line; do [ -z "$line" ] || command+=("$line"); done <<< "$ARGUMENTS"
        command+=(--)
        while IFS= read -r line; do [ -z "$line" ] || command+=("$line"); done <<< "$PATHS"
        status=0
        "${command[@]}" || status=$?
        if [ -f "$report" ]; then
          cat "$report" >> "$GITHUB_STEP_SUMMARY"
          echo "report=$report" >> "$GITHUB_OUTPUT"
        fi
        exit "$status"
