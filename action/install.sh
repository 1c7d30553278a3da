#!/usr/bin/env bash
# Installs a released program on a GitHub runner, once its archive matches the SHA-256 that the release lists.
#
#   install.sh kcheck FOLDER               the release that $KCHECK_ACTION_REF of $KCHECK_ACTION_REPOSITORY stands for
#   install.sh kustomize FOLDER VERSION
#   install.sh helm FOLDER VERSION
#
# It exits 3 if kcheck has no release to take, so that action.yml builds it. It must run on macOS's bash 3.2.
set -euo pipefail

readonly program=$1 folder=$2
readonly kustomize_releases=${KCHECK_KUSTOMIZE_RELEASES:-https://github.com/kubernetes-sigs/kustomize/releases/download}
readonly helm_releases=${KCHECK_HELM_RELEASES:-https://get.helm.sh}

fail() {
  echo "::error::Cannot install $program, because $1."
  exit 1
}

# Stops for something that cannot be had. Only kcheck can be built instead.
unavailable() {
  [[ $program == kcheck ]] || fail "$1"
  echo "::notice::kcheck is built from source, because $1."
  exit 3
}

download() {
  local url=$1 file=$2
  command -v curl >/dev/null || unavailable "curl is not on PATH"
  curl --silent --show-error --fail --location --retry 3 --connect-timeout 20 --max-time 300 --output "$file" "$url" ||
    unavailable "${url##*/} could not be downloaded"
}

# The file comes on stdin, because these programs escape their output for some file names.
sha256() {
  if command -v sha256sum >/dev/null; then
    sha256sum | cut -d ' ' -f 1
  else
    shasum --algorithm 256 | cut -d ' ' -f 1
  fi
}

# Downloads an archive and the list of sums beside it, and puts one file of the archive in $folder.
install_from() {
  local release=$1 sums=$2 archive=$3 member=$4 expected actual

  download "$release/$sums" sums
  expected=$(awk -v name="$archive" '$2 == name || $2 == "*" name { print $1; exit }' sums)
  [[ -n $expected ]] || unavailable "$sums does not list $archive"

  download "$release/$archive" archive
  actual=$(sha256 <archive)
  [[ $actual == "$expected" ]] || fail "$archive does not match its checksum in $sums"

  if [[ $archive == *.zip ]]; then
    unzip -q archive "$member" || fail "$member could not be unpacked from $archive"
  else
    tar -xzf archive "$member" || fail "$member could not be unpacked from $archive"
  fi

  chmod +x "$member"
  mkdir -p "$folder"
  mv -f "$member" "$folder/"
  echo "Installed $program from $archive, whose SHA-256 is $actual."
}

install_kcheck() {
  local ref=${KCHECK_ACTION_REF:-} repository=${KCHECK_ACTION_REPOSITORY:-} tag release target
  [[ -n $ref && -n $repository ]] || unavailable "the action is a local copy"

  tag=v$(awk -F '"' '/^version = / { print $2; exit }' <"$GITHUB_ACTION_PATH/Cargo.toml")
  release=$GITHUB_SERVER_URL/$repository/releases/download/$tag

  # Later commits keep the version of the last release, so the version alone does not tell.
  if [[ $ref =~ ^[0-9a-f]{40}$ ]]; then
    download "$release/COMMIT" commit
    [[ $(<commit) == "$ref" ]] || unavailable "$ref is not the commit of $tag"
  elif [[ ${ref#refs/tags/} != "$tag" ]]; then
    unavailable "$ref is not a release's tag"
  fi

  case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) target=x86_64-unknown-linux-musl ;;
  Linux-ARM64) target=aarch64-unknown-linux-musl ;;
  macOS-X64) target=x86_64-apple-darwin ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  Windows-X64) target=x86_64-pc-windows-msvc ;;
  *) unavailable "no binary is released for $RUNNER_OS on $RUNNER_ARCH" ;;
  esac

  install_from "$release" SHA256SUMS "kcheck-$target.$archive_type" "kcheck-$target/$binary"
}

# kustomize and Helm both name a runner as Go does.
install_tool() {
  local version=v${1#v} system processor archive
  [[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]] ||
    fail "$program-version must be a whole version, such as 1.2.3"

  case $RUNNER_OS in
  macOS) system=darwin ;;
  Windows) system=windows ;;
  *) system=linux ;;
  esac

  case $RUNNER_ARCH in
  X64) processor=amd64 ;;
  ARM64) processor=arm64 ;;
  *) fail "the action knows no download for $RUNNER_ARCH" ;;
  esac

  if [[ $program == kustomize ]]; then
    archive=kustomize_${version}_${system}_$processor.$archive_type
    install_from "$kustomize_releases/kustomize/$version" checksums.txt "$archive" "$binary"
  else
    archive=helm-$version-$system-$processor.$archive_type
    install_from "$helm_releases" "$archive.sha256sum" "$archive" "$system-$processor/$binary"
  fi
}

binary=$program
archive_type=tar.gz
if [[ $RUNNER_OS == Windows ]]; then
  binary=$program.exe
  archive_type=zip
fi

# Files go by short names here, since tar takes the drive letter of a Windows path for a host.
cd "$RUNNER_TEMP"
scratch=$PWD/$(mktemp -d kcheck-download.XXXXXX)
trap 'cd / && rm -rf "$scratch"' EXIT
cd "$scratch"

case $program in
kcheck) install_kcheck ;;
kustomize | helm) install_tool "$3" ;;
*) fail "the action does not know it" ;;
esac
