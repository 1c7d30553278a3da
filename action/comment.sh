#!/usr/bin/env bash
# Keeps one comment on the pull request up to date with kcheck's report. action.yml runs it and sets the KCHECK_ variables.
# It always exits 0, because only the check decides whether the job passes.
set -uo pipefail

# GitHub takes 65,536 characters. The rest is for the lines around the report.
readonly most_report_bytes=64000
readonly page_size=100
readonly report=$RUNNER_TEMP/kcheck-report.md
readonly payload=$RUNNER_TEMP/kcheck-payload.json
readonly response=$RUNNER_TEMP/kcheck-response.json

# Says in the log and in the job summary why there is no comment, and stops.
give_up() {
  local level=$1 reason=$2
  local message="kcheck did not comment, because $reason. See the job summary."
  echo "::$level::$message"
  printf '\nkcheck did not comment, because %s.\n' "$reason" >>"$GITHUB_STEP_SUMMARY"
  exit 0
}

# Leaves GitHub's answer in $response, or gives up. Arguments after the address go to curl.
request() {
  local method=$1 url=$2 status
  shift 2

  # The token goes through stdin, since other processes can read a command line. --disable skips .curlrc, which may trace it.
  status=$(printf 'Authorization: Bearer %s\n' "$KCHECK_TOKEN" |
    curl --disable --silent --show-error --max-time 60 --request "$method" \
      --header @- --header 'Accept: application/vnd.github+json' --header 'Content-Type: application/json' \
      --output "$response" --write-out '%{http_code}' "$@" "$url") ||
    give_up warning "GitHub's API did not answer"

  case $status in
  2??) ;;
  403) give_up notice "GitHub refused the token (HTTP 403). A fork's token is read-only, and any other needs pull-requests: write" ;;
  *) give_up warning "GitHub's API answered with HTTP $status" ;;
  esac
}

# Sets $author to the token's own login. REST tells that only to a person's token, and GraphQL also to an app's.
find_author() {
  # GitHub Enterprise Server has REST at /api/v3 and GraphQL at /api/graphql.
  request POST "${GITHUB_API_URL%/v3}/graphql" --data '{"query": "{ viewer { login } }"}'
  author=$(jq --exit-status --raw-output '.data.viewer.login' <"$response") ||
    give_up warning "GitHub did not say whose the token is"
}

# Sets $comment_id to that of the earlier comment, or to nothing. Anyone can type the marker, so the author must match too.
find_comment() {
  local page count
  for ((page = 1; ; page++)); do
    request GET "$issues/$pull_request/comments?per_page=$page_size&page=$page"
    count=$(jq --exit-status 'arrays | length' <"$response") ||
      give_up warning "GitHub did not list the comments"

    comment_id=$(jq --arg author "$author" --arg marker "$marker" \
      'map(select(.user.login == $author and (.body // "" | startswith($marker)))) | .[0].id // empty' <"$response")
    if [[ -n $comment_id ]] || ((count < page_size)); then
      return
    fi
  done
}

print_comment() {
  printf '%s\n\n' "$marker"

  if [[ ! -s $report ]]; then
    # This replaces the earlier report, which would otherwise pass for that of the new commit.
    printf '## kcheck\n\nkcheck exited with %s and wrote no report. The log of the run says why.\n' "$KCHECK_EXIT_CODE"
  elif (($(wc -c <"$report") > most_report_bytes)); then
    printf '**This report is cut** to fit a comment. The job summary has the rest.\n\n'
    # Half a line could leave a code span open, and the text in it would become Markdown.
    head -c "$most_report_bytes" "$report" | LC_ALL=C sed '$d'
  else
    cat "$report"
  fi

  local commit
  commit=$(jq --raw-output '.pull_request.head.sha' <"$GITHUB_EVENT_PATH")
  printf '\nFrom [this run](%s) on %s.\n' "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID" "$commit"
}

for program in curl git jq; do
  command -v "$program" >/dev/null || give_up warning "$program is not on PATH"
done

pull_request=$(jq --exit-status '.pull_request.number | numbers' <"$GITHUB_EVENT_PATH") ||
  give_up notice "this run is not for a pull request"
[[ -n $KCHECK_TOKEN ]] || give_up notice "the token is empty, as a secret is for a fork"

# The key is hashed so that no text in it can end the HTML comment.
key=$(git hash-object --stdin <<<"${KCHECK_COMMENT_KEY:-$GITHUB_WORKFLOW/$GITHUB_JOB}") ||
  give_up warning "git could not hash the comment's key"
marker="<!-- kcheck $key -->"
issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues

find_author
find_comment
print_comment | jq --raw-input --slurp '{body: .}' >"$payload" ||
  give_up warning "the report could not be read"

if [[ -n $comment_id ]]; then
  request PATCH "$issues/comments/$comment_id" --data-binary "@$payload"
  echo "Updated the comment on pull request $pull_request."
else
  request POST "$issues/$pull_request/comments" --data-binary "@$payload"
  echo "Commented on pull request $pull_request."
fi
