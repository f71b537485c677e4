"""The SMS lab's state, how it answers its reader, and the controls of each topic."""
