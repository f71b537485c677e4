"""Models that were fitted elsewhere, as runs. scikit-learn is never imported: its objects are only read and called."""
