#!/usr/bin/env bash
# Opens one pull request on GitHub for each pair that `kcheck outdated` lists, with kcheck's review as its description.
# Run it in the folder of kcheck.toml, with KCHECK_TOKEN set. It needs curl, git and jq, and leaves the checkout as it is.
set -euo pipefail

# GitHub takes 65,536 characters.
readonly most_body_characters=65000
readonly pulls=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pulls

# kcheck, helm and kustomize read other people's files, so they do not inherit the token.
readonly token=$KCHECK_TOKEN
unset KCHECK_TOKEN

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"; git worktree prune' EXIT

# The token goes through stdin, since other processes can read a command line.
github() {
  printf 'Authorization: Bearer %s\n' "$token" |
    curl --disable --silent --show-error --fail --max-time 60 \
      --header @- --header 'Accept: application/vnd.github+json' "$@"
}

git_with_token() {
  local login
  login=$(printf 'x-access-token:%s' "$token" | base64 | tr -d '\n')
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="http.$GITHUB_SERVER_URL/.extraHeader" \
    GIT_CONFIG_VALUE_0="Authorization: Basic $login" git "$@"
}

upgrade() {
  local pair=$1 version=$2 number=$3
  local title="Upgrade $pair to $version"
  local branch=kcheck/${pair//[^A-Za-z0-9_-]/-}-${version//[^A-Za-z0-9._-]/-}

  # A closed pull request counts too: someone has turned that release down.
  local known
  known=$(github --get "$pulls" --data state=all --data-urlencode "head=${GITHUB_REPOSITORY%/*}:$branch" | jq length)
  if ((known > 0)); then
    echo "$branch has a pull request already."
    return
  fi

  local folder
  folder=$(git rev-parse --show-prefix)
  git worktree add --quiet --detach "$scratch/$number"
  cd "$scratch/$number/$folder"

  # Exit code 1 means that something is left to a person.
  local review=$scratch/review-$number.md status=0
  kcheck sync --to "$version" --write --format "markdown=$review" -- "$pair" || status=$?
  if ((status > 1)); then
    return "$status"
  fi

  git add --all
  if git diff --cached --quiet; then
    echo "$pair has nothing more that kcheck can change."
    return
  fi
  git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
    commit --quiet --message "$title"

  # A branch that an earlier run left may have someone's commits by now, so it is never overwritten.
  local pushed
  pushed=$(git_with_token ls-remote origin "refs/heads/$branch")
  if [[ -z $pushed ]]; then
    git_with_token push --quiet origin "HEAD:refs/heads/$branch"
  fi

  local request=$scratch/request-$number.json
  jq --null-input --arg title "$title" --arg head "$branch" --arg base "$GITHUB_REF_NAME" \
    --rawfile body "$review" --argjson most "$most_body_characters" --argjson status "$status" \
    '{title: $title, head: $head, base: $base, body: $body[:$most], draft: ($status == 1)}' >"$request"
  github --header 'Content-Type: application/json' --data-binary "@$request" --output /dev/null "$pulls"
  echo "Opened a pull request from $branch."
}

# A pair that fails stops no other, and fails the job at the end.
failed=0
kcheck outdated --format json >"$scratch/outdated.json" || failed=1
count=$(jq '.outdated | length' "$scratch/outdated.json")

for ((number = 0; number < ${count:-0}; number++)); do
  pair=$(jq --raw-output ".outdated[$number].pair" "$scratch/outdated.json")
  version=$(jq --raw-output ".outdated[$number].latest" "$scratch/outdated.json")

  # With `|| failed=1` here, bash would ignore every failure inside the function.
  set +e
  (
    set -e
    upgrade "$pair" "$version" "$number"
  )
  status=$?
  set -e

  if ((status != 0)); then
    echo "Could not upgrade $pair to $version." >&2
    failed=1
  fi
done
exit "$failed"
