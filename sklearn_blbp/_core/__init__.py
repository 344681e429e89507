"""What every stage shares: records, checks, the cache and threads."""
