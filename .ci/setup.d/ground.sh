#!/usr/bin/env bash
# A browser for the page and the report, and Prometheus with promtool for the metrics and the rules.
set -euo pipefail
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium prometheus
