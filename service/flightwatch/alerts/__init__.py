"""What an alert is, how it is worded, how it lives and where it is kept."""
