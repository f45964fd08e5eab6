# shellcheck shell=bash
# What the tests and the benchmark need, beyond what the host does.
# shellcheck source=host/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../host/setup.sh"

need_for_tests() {
    need_for_host
    need libcmocka-dev nodejs:node npm:npm
    local peers=$root/tests/peers
    if ! cmp -s "$peers/package-lock.json" "$peers/node_modules/.installed"; then
        echo "Installing the MCP peers in tests/peers" >&2
        quietly npm ci --prefix "$peers" --no-audit --no-fund --ignore-scripts
        cp "$peers/package-lock.json" "$peers/node_modules/.installed"
    fi
}
