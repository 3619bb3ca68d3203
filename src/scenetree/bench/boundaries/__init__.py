"""The boundary benchmark: matching, scores and the report."""
