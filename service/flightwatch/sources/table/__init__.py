"""CSV files that users export themselves."""
