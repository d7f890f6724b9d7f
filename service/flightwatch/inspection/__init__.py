"""What a recording holds, and what could be watched with it."""
