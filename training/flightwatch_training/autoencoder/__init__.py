"""Training the wavelet autoencoder."""
