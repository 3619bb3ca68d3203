"""What any program needs: errors, limits, atomic files, the cache and batch jobs."""
