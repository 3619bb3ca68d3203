"""The strategies of the 1998 paper: its features, its matcher and its three segmenters."""
