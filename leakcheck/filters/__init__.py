"""Which findings are reported: selection, suppressions and the baseline."""
