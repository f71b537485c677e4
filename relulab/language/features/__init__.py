"""Features in a real model: sparse autoencoders on its stream, the tests of what they find, and linear probes."""
