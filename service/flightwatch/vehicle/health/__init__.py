"""The vitals of a flight, and what is normal for one vehicle."""
