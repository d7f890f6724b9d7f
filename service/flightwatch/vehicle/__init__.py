"""What the vehicle is, what it is doing, and its health record."""
