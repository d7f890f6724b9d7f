"""The experiments of the wavelet autoencoder's paper."""
