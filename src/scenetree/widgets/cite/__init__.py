"""The windows on a CITE interpretation."""
