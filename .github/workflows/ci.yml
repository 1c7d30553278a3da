name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  macos:
    runs-on: macos-15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked --no-fail-fast

  windows:
    runs-on: windows-2025
    steps:
      # The tests compare the bytes of what git checks out in their own repositories.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Not the tests, some of whose helpers only Unix uses.
      - run: cargo clippy --locked -- -D warnings
      - run: cargo test --locked --no-fail-fast

  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # cargo cannot install from a shallow clone.
          persist-credentials: false
      - name: Install micromamba
        run: |
          conda create --yes --quiet --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
          mkdir "$RUNNER_TEMP/bin"
          ln -s "$RUNNER_TEMP/mamba/bin/micromamba" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      - run: .ci/run --public
      - run: docker build --tag kcheck .
      - run: docker run --rm --volume "$PWD:/work:ro" kcheck lint git:HEAD:fixtures/upstream

  action:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          args: lint fixtures/upstream
          kustomize-version: 5.8.1
          helm-version: 4.2.0
      - name: Check that the tools are the ones asked for
        shell: bash
        run: |
          kustomize version | grep --fixed-strings v5.8.1
          helm version | grep --fixed-strings v4.2.0
