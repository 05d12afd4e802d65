#!/usr/bin/env bash
# Fails if systemd-analyze has any remark on the units. It starts nothing.
set -euo pipefail
directory=$(mktemp -d)
trap 'rm -rf "$directory"' EXIT
for unit in "$(dirname "$0")"/../*.{service,timer}; do
  # The command must exist.
  sed 's|^ExecStart=/usr/local/bin/fccimport|ExecStart=/bin/true|' "$unit" >"$directory/$(basename "$unit")"
done
# An unknown directive is only a warning, which does not change the exit code.
if ! output=$(systemd-analyze verify "$directory"/* 2>&1) || grep -q fccimport <<<"$output"; then
  echo "$output"
  exit 1
fi
