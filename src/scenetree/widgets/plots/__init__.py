"""bqplot figures that follow the notebook's theme."""
