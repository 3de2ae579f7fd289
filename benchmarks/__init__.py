"""Speed beside peers, measured side by side in one run. See docs/performance.md."""
