name: leakcheck
description: Find data leakage in machine-learning scripts and notebooks.
branding:
  icon: droplet
  color: blue

inputs:
  paths:
    description: Files and folders to check, one on each line.
    default: .
  format:
    description: The output format. `github` annotates the pull request.
    default: github
  output-file:
    description: Write the report to this file, and not to the log.
    default: ""
  fail-on:
    description: "`error`, `warning` or `never`. By default the project's configuration decides."
    default: ""
  baseline:
    description: A baseline file. Only findings that it does not list are reported.
    default: ""
  since:
    description: "A branch, tag or commit. Only findings that are not there at the merge base are reported. Check out with `fetch-depth: 0`."
    default: ""
  summary:
    description: Write the audit of each evaluation to the job summary. `false` saves the time.
    default: "true"
  python-version:
    description: The Python that runs leakcheck, 3.11 or later. The job's own Python is left as it is.
    default: "3.13"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install leakcheck
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps the checked repository's own venv.py or pip/ from being imported.
      run: |
        # In a container, this Python lies elsewhere than it was built for, and does not find its own library.
        if [ "$RUNNER_OS" = Linux ]; then
          export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        fi
        environment="$RUNNER_TEMP/leakcheck"
        "$PYTHON" -I -m venv "$environment"
        programs="$environment/bin"
        if [ "$RUNNER_OS" = Windows ]; then programs="$environment/Scripts"; fi
        "$programs/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "command=$programs/leakcheck" >> "$GITHUB_OUTPUT"
        echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"

    - id: check
      name: Run leakcheck
      shell: bash
      # Inputs arrive as variables, so the shell never reads them as code.
      env:
        LEAKCHECK: ${{ steps.install.outputs.command }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        PATHS: ${{ inputs.paths }}
        FORMAT: ${{ inputs.format }}
        OUTPUT_FILE: ${{ inputs.output-file }}
        FAIL_ON: ${{ inputs.fail-on }}
        BASELINE: ${{ inputs.baseline }}
        SINCE: ${{ inputs.since }}
        SUMMARY: ${{ inputs.summary }}
      run: |
        report=("--format=$FORMAT")
        if [ -n "$OUTPUT_FILE" ]; then report+=("--output-file=$OUTPUT_FILE"); fi
        arguments=()
        if [ -n "$FAIL_ON" ]; then arguments+=("--fail-on=$FAIL_ON"); fi
        if [ -n "$BASELINE" ]; then arguments+=("--baseline=$BASELINE"); fi
        if [ -n "$SINCE" ]; then arguments+=("--since=$SINCE"); fi
        arguments+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$PATHS"
        status=0
        "$LEAKCHECK" check "${report[@]}" "${arguments[@]}" || status=$?
        if [ "$SUMMARY" != false ] && [ -n "$GITHUB_STEP_SUMMARY" ] && [ "$status" -le 1 ]; then
          # GitHub drops a summary of over 1 MiB. Whole lines are cut, so no quotation is left open.
          "$LEAKCHECK" check --format=markdown "${arguments[@]}" | LC_ALL=C awk '
            (size += length($0) + 1) <= 1000000
            END { if (size > 1000000) print "\nCut short here. `leakcheck --format markdown` gives the whole audit." }
          ' >> "$GITHUB_STEP_SUMMARY" || true
        fi
        exit "$status"
