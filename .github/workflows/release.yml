# A version tag makes a draft release with an archive and a wheel for each platform.
# action/install.sh relies on the names of the archives, on the path of the binary in each, and on SHA256SUMS and COMMIT.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch: # Builds, and releases nothing.

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install tools
        run: |
          rustup target add "$TARGET"
          pipx install 'maturin>=1.9,<2'
          if [[ $RUNNER_OS == Linux ]]; then
            sudo apt-get update
            sudo apt-get install --yes musl-tools
            echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
          fi

      - name: Build the wheel
        run: |
          flags=(--profile dist --target "$TARGET" --out dist)
          # A static binary runs with either C library, so one wheel has both tags.
          if [[ $RUNNER_OS == Linux ]]; then flags+=(--compatibility manylinux_2_17 musllinux_1_2); fi
          maturin build "${flags[@]}"

      - name: Try the wheel's binary
        run: |
          pipx install dist/*.whl
          [[ $GITHUB_REF_TYPE != tag || $(kcheck --version) == "kcheck ${GITHUB_REF_NAME#v}" ]] ||
            { echo "the tag is not the version in Cargo.toml"; exit 1; }
          kcheck lint fixtures/upstream

      - name: Pack the archive
        run: |
          name=kcheck-$TARGET
          binary=kcheck
          if [[ $RUNNER_OS == Windows ]]; then binary=kcheck.exe; fi
          mkdir -p "$name/completions"
          cp "target/$TARGET/dist/$binary" README.md LICENSE-* "$name"
          kcheck man >"$name/kcheck.1"
          kcheck completions bash >"$name/completions/kcheck.bash"
          kcheck completions zsh >"$name/completions/_kcheck"
          kcheck completions fish >"$name/completions/kcheck.fish"
          kcheck completions powershell >"$name/completions/kcheck.ps1"
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      # COMMIT lets the Action know this release in a workflow that pins it by its commit.
      - name: List the sums and the commit
        run: |
          sha256sum kcheck-* >SHA256SUMS
          echo "$GITHUB_SHA" >COMMIT
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes kcheck-* SHA256SUMS COMMIT
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
