"""The SMS lab: a classifier on word counts."""
