"""The windows on a CITE interpretation, and panels on what it knows."""
