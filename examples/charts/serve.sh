# Serves the sample charts on a free port of this machine. From the top of the repository: . examples/charts/serve.sh
# It sets $charts to their address, and $server to the id of the process.

packages=$(mktemp -d)
helm package examples/charts/web-* --destination "$packages" >/dev/null
helm repo index "$packages"

python3 -u -m http.server 0 --bind 127.0.0.1 --directory "$packages" >"$packages/log" 2>&1 &
server=$!

# The server prints its address when it is ready.
until charts=$(grep -so 'http://127.0.0.1:[0-9]*' "$packages/log"); do
  kill -0 "$server" || break
  sleep 1
done
