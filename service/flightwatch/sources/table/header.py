def has_time_column(head: bytes) -> bool:
    return False
