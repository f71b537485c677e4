"""The maths that labs share, and no page: the transformer and its loading, the autoencoder, the trainer."""
