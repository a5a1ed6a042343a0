#!/usr/bin/env bash
# Build the wheel, install it with no extras in a clean environment outside the checkout, and run the demo there.
set -euo pipefail
project="$(cd "$(dirname "$0")/.." && pwd)"
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
cd "$work"

"$project/.venv/bin/python" -m venv env
env/bin/pip wheel --quiet --no-deps --wheel-dir dist "$project"
env/bin/pip install --quiet -c "$project/constraints.txt" dist/lowtone-*.whl
LOWTONE_CACHE="$work/cache" env/bin/lowtone demo
