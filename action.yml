name: kcheck
description: Lint Kubernetes manifests and check them against upstream, with annotations and a job summary
branding:
  icon: check-circle
  color: blue

inputs:
  args:
    description: >-
      The command and its flags. Quotes keep words together, and nothing is expanded.
      To gate a pull request, check out with fetch-depth 2 and pass `check --fetch --since HEAD^`.
    default: check
  working-directory:
    description: The folder to run in
    default: .
  kustomize-version:
    description: A version of kustomize to install, such as 5.8.1. With none, the runner's own is used.
    default: ""
  helm-version:
    description: A version of Helm to install, such as 4.2.0. With none, the runner's own is used.
    default: ""
  sarif-file:
    description: A SARIF file to write, from the working directory
    default: ""
  cache-builds:
    description: Whether to keep what kustomize and Helm built between runs. That can hold Secrets.
    default: "false"
  cache-downloads:
    description: Whether to keep the fetched charts and bases between runs. Any pull request can read them.
    default: "false"
  comment:
    description: >-
      Whether to keep one comment with the report on the pull request. That needs the permission `pull-requests: write`.
    default: "false"
  comment-key:
    description: Each key has its own comment. The default is the workflow's and the job's name, so set it in a matrix.
    default: ""
  token:
    description: The token to comment with
    default: ${{ github.token }}

outputs:
  exit-code:
    description: 0 for a pass, 1 for findings, 2 if kcheck could not do the job
    value: ${{ steps.run.outputs.exit-code }}

runs:
  using: composite
  steps:
    # First, so that a mistyped version fails before any build.
    - id: tools
      name: Install kustomize and Helm
      if: inputs.kustomize-version != '' || inputs.helm-version != ''
      shell: bash
      env:
        KCHECK_KUSTOMIZE_VERSION: ${{ inputs.kustomize-version }}
        KCHECK_HELM_VERSION: ${{ inputs.helm-version }}
      run: |
        folder=$RUNNER_TEMP/kcheck-tools
        echo "$folder" >>"$GITHUB_PATH"
        if [[ -n $KCHECK_KUSTOMIZE_VERSION ]]; then
          bash "$GITHUB_ACTION_PATH/action/install.sh" kustomize "$folder" "$KCHECK_KUSTOMIZE_VERSION"
        fi
        if [[ -n $KCHECK_HELM_VERSION ]]; then
          bash "$GITHUB_ACTION_PATH/action/install.sh" helm "$folder" "$KCHECK_HELM_VERSION"
        fi

    # Before any step with `uses`, which can leave its own repository and ref in these two values.
    - id: find
      name: Look for kcheck, or download its release
      shell: bash
      env:
        KCHECK_ACTION_REPOSITORY: ${{ github.action_repository }}
        KCHECK_ACTION_REF: ${{ github.action_ref }}
      run: |
        if command -v kcheck; then exit 0; fi
        echo "$RUNNER_TEMP/kcheck/bin" >>"$GITHUB_PATH"

        status=0
        bash "$GITHUB_ACTION_PATH/action/install.sh" kcheck "$RUNNER_TEMP/kcheck/bin" || status=$?
        # 3 means that there is no release to take. The cache key then starts the steps that build.
        if ((status != 3)); then exit "$status"; fi

        cd "$GITHUB_ACTION_PATH"
        sources=$(find Cargo.toml Cargo.lock src rules schemas -type f -exec cksum {} + | sort | git hash-object --stdin)
        # The image is in the key because the binary links to its C library.
        echo "cache-key=kcheck-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$sources" >>"$GITHUB_OUTPUT"

    - id: restore
      if: steps.find.outputs.cache-key
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/kcheck
        key: ${{ steps.find.outputs.cache-key }}

    - id: build
      name: Build kcheck
      if: steps.find.outputs.cache-key && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: |
        # Away from the workspace, whose rust-toolchain.toml may name an older Rust.
        cd "$RUNNER_TEMP"
        cargo install --path "$GITHUB_ACTION_PATH" --locked --root kcheck

    # Saved now, because a job that fails on a finding saves no cache at its end.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/kcheck
        key: ${{ steps.find.outputs.cache-key }}

    # A saved cache cannot be changed, so each run saves its own and starts from the newest.
    - id: builds
      if: inputs.cache-builds == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/kcheck-cache/kcheck/builds
        key: kcheck-builds-${{ runner.os }}-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: kcheck-builds-${{ runner.os }}-${{ github.job }}-

    - id: downloads
      if: inputs.cache-downloads == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/kcheck-cache/kcheck/remote
        key: kcheck-downloads-${{ runner.os }}-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: kcheck-downloads-${{ runner.os }}-${{ github.job }}-

    # A kept store remembers what each range and branch came to, and only `kcheck fetch` looks again.
    - id: refresh
      name: Resolve ranges and branches again
      if: steps.downloads.outputs.cache-matched-key
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        KCHECK_CACHE_DIR: ${{ runner.temp }}/kcheck-cache
      # The next step fails for whatever it needs and lacks.
      run: kcheck fetch || true

    - id: run
      name: Run kcheck
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        KCHECK_ARGS: ${{ inputs.args }}
        KCHECK_SARIF_FILE: ${{ inputs.sarif-file }}
        # Not in the home folder, which a self-hosted runner keeps for later jobs.
        KCHECK_CACHE_DIR: ${{ runner.temp }}/kcheck-cache
      run: |
        # xargs splits words as a shell would, and expands none.
        xargs printf '%s\0' <<<"$KCHECK_ARGS" >"$RUNNER_TEMP/kcheck-args"
        args=()
        while IFS= read -r -d '' word; do args+=("$word"); done <"$RUNNER_TEMP/kcheck-args"
        args+=(--format github --format "markdown=$GITHUB_STEP_SUMMARY")
        if [[ -n $KCHECK_SARIF_FILE ]]; then args+=(--format "sarif=$KCHECK_SARIF_FILE"); fi

        status=0
        kcheck "${args[@]}" || status=$?
        echo "exit-code=$status" >>"$GITHUB_OUTPUT"
        # The next step has a summary file of its own, and cannot read this one.
        cp "$GITHUB_STEP_SUMMARY" "$RUNNER_TEMP/kcheck-report.md"
        exit "$status"

    # A step of its own, so that kcheck and the programs that it starts are not given the token.
    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && steps.run.outputs.exit-code != '' }}
      shell: bash
      env:
        KCHECK_TOKEN: ${{ inputs.token }}
        KCHECK_COMMENT_KEY: ${{ inputs.comment-key }}
        KCHECK_EXIT_CODE: ${{ steps.run.outputs.exit-code }}
      run: bash "$GITHUB_ACTION_PATH/action/comment.sh"

    - if: ${{ !cancelled() && inputs.cache-builds == 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/kcheck-cache/kcheck/builds
        key: ${{ steps.builds.outputs.cache-primary-key }}

    - if: ${{ !cancelled() && inputs.cache-downloads == 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/kcheck-cache/kcheck/remote
        key: ${{ steps.downloads.outputs.cache-primary-key }}
