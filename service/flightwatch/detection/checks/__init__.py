"""Physical checks: residuals that stay near zero on any healthy vehicle, whatever it is doing."""
