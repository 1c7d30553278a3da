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
      - run: cargo test --locked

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
      matrix:
        os: [ubuntu-24.04, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          args: lint fixtures/upstream
