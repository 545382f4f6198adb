#!/usr/bin/env bash
# Shows that `go get` and the muon analysis work outside the checkout: first from
# a git URL, then from a module zip that a file:// proxy serves. It tests HEAD.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
module=$(cd "$root" && go list -m)
version=v0.0.1
tmp=$(mktemp -d)
trap 'chmod -R u+w "$tmp"; rm -rf "$tmp"' EXIT

# Other modules come from the ordinary cache, or else the ordinary proxy.
(cd "$root" && go mod download)
others=file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)
export GOSUMDB=off GOFLAGS=-trimpath

# analyse builds the README's program in a new module and checks its table.
analyse() {
  mkdir "$1" && cd "$1"
  cp "$root/examples/quickstart/main.go" .
  go mod init example.com/analysis
  go get "$module/fit@$version" "$module/mh@$version"
  go run . | tee output
  grep -Eq '^tau +2\.[0-4]' output
  if go list -deps . | grep gonum.org/v1/plot; then echo "the analysis builds plotting code"; exit 1; fi
}

echo "-- from a git URL"
git init -q --bare "$tmp/ergodic.git"
git -C "$root" push -q "$tmp/ergodic.git" HEAD:refs/heads/main "HEAD:refs/tags/$version"
git config -f "$tmp/gitconfig" "url.file://$tmp/ergodic.git.insteadOf" "https://$module"
git config -f "$tmp/gitconfig" protocol.file.allow always
(
  export GIT_CONFIG_GLOBAL=$tmp/gitconfig GOPRIVATE=$module GOPROXY=$others GOMODCACHE=$tmp/cache-git
  analyse "$tmp/from-git"
)

echo "-- from a module zip"
served=$tmp/proxy/$module/@v
mkdir -p "$served"
cp "$tmp/cache-git/cache/download/$module/@v/$version".{info,mod,zip} "$served"
echo $version >"$served/list"
(
  export GOVCS='*:off' GOPRIVATE='' GONOPROXY='' GOPROXY=file://$tmp/proxy,$others GOMODCACHE=$tmp/cache-zip
  analyse "$tmp/from-zip"
)
cmp "$tmp/from-git/output" "$tmp/from-zip/output"
